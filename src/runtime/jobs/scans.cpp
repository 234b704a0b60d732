#include "runtime/jobs/combiner.hpp"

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

}  // namespace

void runScan(const Job& job, const TreeKernels& kernels, const KernelRef& scan) {
  if (Team* const team = teamOf(job)) return team->scan(job, kernels, scan);
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  if (execution.needsHost()) return execution.runOnHost(scan);
  Combiner combiner(execution, kernels);
  const auto launchAll = [&](std::span<Task> tasks) {
    if (!execution.isEverything(tasks.front()))
      return scanInParts(execution, combiner, tasks, scan);
    for (const Task& task : tasks) execution.launchWriting(task, scan, {});
  };
  execution.forEachRound(Dependence::ordered, std::cref(launchAll));
}

void scanBlock(const Job& job, const TreeKernels& kernels, const KernelRef& scan, std::byte* before,
               std::byte* own) {
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  const Range items = execution.framed({0, execution.total});
  if (execution.needsHost()) {
    execution.lock.unlock();
    kernels.combine({.items = items,
                     .total = job.frame.total,
                     .subtrees = own,
                     .stack = before,
                     .leavesPrefixes = true});
    execution.lock.lock();
    return execution.runOnHost(scan, {.subtrees = own});
  }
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
}

}  // namespace mirrored::detail
