#include <cstring>

#include "mirrored/runtime/subtrees.hpp"
#include "runtime/jobs/combiner.hpp"
#include "runtime/jobs/recomputation.hpp"

namespace mirrored::detail {
namespace {

// Reduces each task, and scans it from what precedes its subtrees.
void scanInParts(Execution& execution, Combiner& combiner, std::span<Task> tasks,
                 const KernelRef& scan) {
  std::vector<Subtrees> parts;
  for (const Task& task : tasks) parts.push_back(combiner.reduce(task));
  for (const Subtrees& part : parts) combiner.push(part, true);
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    execution.launchWriting(tasks[k], scan, {.subtrees = parts[k].values->data()});
  }
}

// Replaces the values of a block's `own` subtrees by what precedes each. It changes `before` too.
void findPrefixesOnHost(const TreeKernels& kernels, Range items, std::size_t total,
                        std::byte* before, std::byte* own) {
  kernels.combine(
      {.items = items, .total = total, .subtrees = own, .stack = before, .leavesPrefixes = true});
}

// Scans a block on the host, and leaves `before` and `own` as they are.
void rescanBlock(const TreeKernels& kernels, const KernelRef& scan, Launch part,
                 const std::byte* before, const std::byte* own) {
  const auto copyOf = [&](const std::byte* values, Range items) {
    HostMemory copy(mostSubtrees(part.total) * kernels.valueBytes);
    std::memcpy(copy.data(), values, subtreeCount(items, part.total) * kernels.valueBytes);
    return copy;
  };
  const HostMemory stack = copyOf(before, {0, part.items.begin});
  const HostMemory prefixes = copyOf(own, part.items);
  findPrefixesOnHost(kernels, part.items, part.total, stack.data(), prefixes.data());
  part.subtrees = prefixes.data();
  scan(part);
}

}  // namespace

void runScan(const Job& job, const TreeKernels& kernels, const KernelRef& scan) {
  if (Team* const team = teamOf(job)) return team->scan(job, kernels, scan);
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  if (execution.needsHost()) return execution.runOnHost(scan);
  const auto recomputed = Recomputation::ifAskedFor(execution, kernels.reduce);
  if (recomputed) recomputed->runOnAllItems(scan);
  Combiner combiner(execution, kernels);
  const auto launchAll = [&](std::span<Task> tasks) {
    if (!execution.isEverything(tasks.front()))
      return scanInParts(execution, combiner, tasks, scan);
    for (const Task& task : tasks) execution.launchWriting(task, scan, {});
  };
  execution.forEachRound(Dependence::ordered, std::cref(launchAll));
  if (recomputed) recomputed->compare();
}

void scanBlock(const Job& job, const TreeKernels& kernels, const KernelRef& scan, std::byte* before,
               std::byte* own) {
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  const Range items = execution.framed({0, execution.total});
  if (execution.needsHost()) {
    execution.lock.unlock();
    findPrefixesOnHost(kernels, items, job.frame.total, before, own);
    execution.lock.lock();
    return execution.runOnHost(scan, {.subtrees = own});
  }
  const auto recomputed = Recomputation::ifAskedFor(execution, kernels.reduce);
  if (recomputed)
    recomputed->runOnAllItems(
        [&](const Launch& part) { rescanBlock(kernels, scan, part, before, own); });

  // Uploading releases the lock, so it comes before the operands are placed.
  const Memory device = execution.shares.front().device;
  Combiner combiner(execution, kernels);
  combiner.uploadStack(device, items.begin, before);
  const Subtrees block = combiner.upload(device, items, own);
  execution.forEachRound(Dependence::ordered, [&](std::span<Task> tasks) {
    const Task& first = tasks.front();
    if (!execution.isEverything(first) || first.share.device != device) {
      return scanInParts(execution, combiner, tasks, scan);
    }
    combiner.push(block, true);
    execution.launchWriting(first, scan, {.subtrees = block.values->data()});
  });
  if (recomputed) recomputed->compare();
}

}  // namespace mirrored::detail
