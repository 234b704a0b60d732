#include "rank_subtrees.hpp"

#include <cstring>

#include "mirrored/runtime/subtrees.hpp"
#include "runtime/jobs/collector.hpp"
#include "runtime/jobs/recomputation.hpp"

namespace mirrored::detail {
namespace {

// The scan starts from the other ranks' results, which only one device has.
constexpr Dependence kContinued{.mayRepeat = false, .inOrder = true};

void uploadStack(Executor& executor, Combiner& combiner, const std::byte* values) {
  const Memory device = executor.firstDevice();
  copyNow(executor, device, Route::upload,
          {combiner.stackOn(device), values, combiner.stackBytes()});
}

void downloadStack(Executor& executor, Combiner& combiner, Memory device, std::byte* values) {
  copyNow(executor, device, Route::download,
          {values, combiner.stackOn(device), combiner.stackBytes()});
}

Subtrees uploadSubtrees(Executor& executor, Combiner& combiner, Range items,
                        const std::byte* values) {
  Subtrees subtrees = combiner.allocate(executor.firstDevice(), items);
  copyNow(executor, subtrees.device, Route::upload,
          {subtrees.values->data(), values, subtrees.values->bytes()});
  return subtrees;
}

void reduceAndDownload(Executor& executor, LaunchPlan&& plan, const TreeKernels& tree,
                       std::byte* values) {
  Collector collector(executor, tree);
  executor.issue(std::move(plan), [&](Round& round) { collector.reduce(round); });
  if (const Subtrees* const sole = collector.sole()) {
    return copyNow(executor, sole->device, Route::download,
                   {values, sole->values->data(), sole->values->bytes()});
  }
  Combiner& combiner = collector.join();
  downloadStack(executor, combiner, combiner.stackDevice(), values);
}

/// Replaces the values of the `own` subtrees of `items` by what precedes each. It changes `before`.
void findPrefixesOnHost(const TreeKernels& tree, Range items, std::size_t total, std::byte* before,
                        std::byte* own) {
  tree.combine(
      {.items = items, .total = total, .subtrees = own, .stack = before, .leavesPrefixes = true});
}

/// For `MIRRORED_VERIFY`: scans on the host, and leaves `before` and `own` as they are.
void rescanOnHost(const Kernels& kernels, Launch launch, const std::byte* before,
                  const std::byte* own) {
  const std::size_t valueBytes = kernels.tree->valueBytes;
  const auto copyOf = [&](const std::byte* values, Range items) {
    HostMemory copy(mostSubtrees(launch.total) * valueBytes);
    std::memcpy(copy.data(), values, subtreeCount(items, launch.total) * valueBytes);
    return copy;
  };
  const HostMemory stack = copyOf(before, {0, launch.items.begin});
  const HostMemory prefixes = copyOf(own, launch.items);
  findPrefixesOnHost(*kernels.tree, launch.items, launch.total, stack.data(), prefixes.data());
  launch.subtrees = prefixes.data();
  (*kernels.write)(launch);
}

}  // namespace

void reduceToSubtrees(const Job& job, const TreeKernels& tree, std::byte* subtrees) {
  Executor executor(job, tree.reduce);
  const Range items = executor.scheduler().items();
  if (items.empty()) return;
  LaunchPlan plan = executor.plan(kReduced);
  if (plan.strategy == Strategy::onHost)
    return executor.runOnHost(plan, tree.reduce, {.subtrees = subtrees});
  const auto recomputed = Recomputation::ifAskedFor(executor, tree.reduce);
  if (recomputed) {
    const std::size_t bytes = subtreeCount(items, executor.scheduler().total()) * tree.valueBytes;
    recomputed->runOnAllItems(tree.reduce, {tree.numbers, bytes, &Launch::subtrees});
  }
  reduceAndDownload(executor, std::move(plan), tree, subtrees);
  if (recomputed) recomputed->compare(subtrees);
}

void scanFromSubtrees(const Job& job, const Kernels& kernels, std::byte* before, std::byte* own) {
  const TreeKernels& tree = *kernels.tree;
  Executor executor(job, tree.reduce);
  const Range items = executor.scheduler().items();
  if (items.empty()) return;
  LaunchPlan plan = executor.plan(kContinued);
  if (plan.strategy == Strategy::onHost) {
    {
      const Unlocked unlocked(executor.lock());
      findPrefixesOnHost(tree, items, executor.scheduler().total(), before, own);
    }
    return executor.runOnHost(plan, *kernels.write, {.subtrees = own});
  }
  const auto recomputed = Recomputation::ifAskedFor(executor, tree.reduce);
  if (recomputed) {
    recomputed->runOnAllItems(
        [&](const Launch& launch) { rescanOnHost(kernels, launch, before, own); });
  }

  // Uploading releases the lock, so it comes before any round is opened.
  Combiner combiner(executor, tree, {0, items.begin});
  uploadStack(executor, combiner, before);
  const Subtrees subtrees = uploadSubtrees(executor, combiner, items, own);
  executor.issue(std::move(plan), [&](Round& round) {
    const Part& first = round.parts().front();
    if (first != Part{subtrees.device, items}) return combiner.scan(round, *kernels.write);
    combiner.push(subtrees, true);
    round.launchWriting(first, *kernels.write, {.subtrees = subtrees.values->data()});
  });
  if (recomputed) recomputed->compare();
}

void combineNow(const Job& job, const TreeKernels& tree, const Launch& launch,
                std::size_t resultBytes) {
  if (tree.combinesAlikeOnHost) return tree.combine(launch);
  Executor executor(job, tree.reduce);
  const Memory device = executor.firstDevice();
  if (device == kHost) {
    executor.lock().unlock();
    return tree.combine(launch);
  }
  Combiner combiner(executor, tree, {launch.stackFrom, launch.items.begin});
  uploadStack(executor, combiner, launch.stack);
  if (launch.result == nullptr) {
    combiner.push(uploadSubtrees(executor, combiner, launch.items, launch.subtrees));
    return downloadStack(executor, combiner, device, launch.stack);
  }
  const auto result = executor.runtime().device(device).allocateTemporary(resultBytes);
  combiner.finish(device, result->data());
  copyNow(executor, device, Route::download, {launch.result, result->data(), resultBytes});
}

}  // namespace mirrored::detail
