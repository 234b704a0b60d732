#include <cstring>

#include "device/error_codes.hpp"
#include "mirrored/runtime/explicit_layer.hpp"
#include "mirrored/runtime/team.hpp"
#include "runtime/jobs/awaited.hpp"
#include "runtime/jobs/collector.hpp"
#include "runtime/jobs/recomputation.hpp"
#include "runtime/mailbox.hpp"

// The kernels that a map, a scan and a reduction launch in the rounds of their plans.

namespace mirrored::detail {
namespace {

void issueMap(Executor& executor, const KernelRef& kernel) {
  LaunchPlan plan = executor.plan(kIndependent);
  if (plan.strategy == Strategy::onHost) return executor.runOnHost(plan, kernel);
  const auto recomputed = Recomputation::ifAskedFor(executor, kernel);
  if (recomputed) recomputed->runOnSomeItems(kernel);
  executor.issue(std::move(plan), [&](Round& round) {
    for (const Part& part : round.parts()) round.launchWriting(part, kernel);
  });
  if (recomputed) recomputed->compare();
}

void issueScan(Executor& executor, const TreeKernels& tree, const KernelRef& kernel) {
  LaunchPlan plan = executor.plan(kScanned);
  if (plan.strategy == Strategy::onHost) return executor.runOnHost(plan, kernel);
  const auto recomputed = Recomputation::ifAskedFor(executor, tree.reduce);
  if (recomputed) recomputed->runOnAllItems(kernel);
  Combiner combiner(executor, tree);
  executor.issue(std::move(plan), [&](Round& round) {
    if (!round.isEverything(round.parts().front())) return combiner.scan(round, kernel);
    for (const Part& part : round.parts()) round.launchWriting(part, kernel);
  });
  if (recomputed) recomputed->compare();
}

/// Queues a reduction. If one kernel does all of it, that writes `result`, or the job's operand to
/// combine into. Otherwise `finish` is left to call `Combiner::finish`.
template <std::invocable<Combiner&> Finish>
void reduceOnDevices(Executor& executor, LaunchPlan&& plan, const TreeKernels& tree,
                     std::byte* result, const Finish& finish) {
  Collector collector(executor, tree);
  bool isFinished = false;
  const auto launchAll = [&](Round& round) {
    const Part& first = round.parts().front();
    isFinished = round.isEverything(first);
    if (!isFinished) return collector.reduce(round);
    round.launchWriting(first, tree.reduce, {.result = result});
  };
  if (executor.scheduler().total() != 0) executor.issue(std::move(plan), std::cref(launchAll));
  if (!isFinished) finish(collector.join());
}

/// Blocks until a reduction on devices has left its value at `result`, in the host's memory.
void reduceToHost(Executor& executor, LaunchPlan&& plan, const TreeKernels& tree,
                  std::byte* result) {
  Device& device = executor.runtime().device(executor.firstDevice());
  const auto reduceTo = [&](std::byte* place) {
    reduceOnDevices(executor, std::move(plan), tree, place,
                    [&](Combiner& combiner) { combiner.finish(device.index, place); });
  };
  const Mailbox mailbox(device);
  if (mailbox.get() == nullptr) {  // the host has no memory that a kernel can write
    const auto onDevice = device.allocateTemporary(tree.valueBytes);
    reduceTo(onDevice->data());
    return copyNow(executor, device.index, Route::download,
                   {result, onDevice->data(), tree.valueBytes});
  }
  reduceTo(mailbox.get());
  countTransfer(executor.runtime().partialResultStats, device.index, kHost, tree.valueBytes);
  const std::function<void()>* const meanwhile = executor.job().meanwhile;
  const Fence done = meanwhile == nullptr ? device.work.mark() : device.work.markExactly();
  if (meanwhile != nullptr) {
    const Unlocked unlocked(executor.lock());
    (*meanwhile)();
  }
  waitUnlocked(executor.lock(), {&done, 1});
  std::memcpy(result, mailbox.get(), tree.valueBytes);
}

void issueReduction(Executor& executor, const TreeKernels& tree, std::byte* result) {
  LaunchPlan plan = executor.plan(kReduced);
  if (plan.strategy == Strategy::onHost)
    return executor.runOnHost(plan, tree.reduce, {.result = result});
  const auto recomputed = Recomputation::ifAskedFor(executor, tree.reduce);
  if (recomputed)
    recomputed->runOnAllItems(tree.reduce, {tree.numbers, tree.valueBytes, &Launch::result});
  reduceToHost(executor, std::move(plan), tree, result);
  if (recomputed) recomputed->compare(result);
}

/// Evicts an allocation that is larger than the result in it, if it would leave the inputs no room.
void leaveRoomForInputs(Executor& executor, const Operand& output) {
  const Part& part = executor.scheduler().parts().front();
  const auto around = output.storage->mirror().devices().find(part.device, output.range);
  if (!around || around->range == output.range) return;
  std::size_t bytes = around->bytes();
  for (const Operand& input : executor.job().operands) {
    if (input.storage == nullptr) continue;
    const Range range = input.touchedBy(part.items).elements;
    if (input.storage != output.storage || !around->range.contains(range))
      bytes += range.size() * input.storage->elementSize;
  }
  if (bytes > around->device.ceiling() && around->mayBeEvicted()) around->evict();
}

void issueReductionInto(Executor& executor, const TreeKernels& tree, const Operand& output) {
  const Memory device = executor.firstDevice();
  if (device == kHost) {
    const KernelRef& kernel = executor.scheduler().total() == 0 ? tree.combine : tree.reduce;
    return executor.runOnHost(executor.plan(kReduced), kernel);
  }
  const auto recomputed = Recomputation::ifAskedFor(executor, tree.reduce);
  if (recomputed) recomputed->runOnAllItems(tree.reduce);

  // The result is held throughout. Otherwise chunks would evict it, and save what it is to replace.
  Device& home = executor.runtime().device(device);
  leaveRoomForInputs(executor, output);
  DeviceAccess result(executor.job().name);
  result.add(
      {&output.storage->mirror(), device, output.range, Access::write, &home.work, output.range});
  result.reserve();
  reduceOnDevices(executor, executor.plan(kReduced), tree, nullptr, [&](Combiner& combiner) {
    result.open();
    combiner.finish(device, result.data(0));
    result.commit(0, executor.fenceOn(device));
  });
  if (recomputed) recomputed->compare();
}

void issueJob(const Job& job, const Kernels& kernels) {
  Executor executor(job, kernels.withUserCode());
  if (const Operand* const output = combinedOperand(job)) {
    if (!output->range.empty()) issueReductionInto(executor, *kernels.tree, *output);
  } else if (executor.scheduler().items().empty()) {
    return;
  } else if (job.awaited != nullptr) {
    issueAwaited(executor, *kernels.write);
  } else if (kernels.tree == nullptr) {
    issueMap(executor, *kernels.write);
  } else if (kernels.write != nullptr) {
    issueScan(executor, *kernels.tree, *kernels.write);
  } else {
    issueReduction(executor, *kernels.tree, static_cast<std::byte*>(kernels.result));
  }
}

/// The user's next kernel may read a home, wherever its new values were computed. One that they
/// have distributed otherwise waits for them to ask.
[[gnu::noinline]] void sendHome(const Job& job, const Operand& output) {
  Mirror& mirror = output.storage->mirror();
  const Memory home = mirror.devices().home();
  if (mirror.workLayout().distribution != Distribution::single(home)) return;
  const Cause cause(mirror.runtime().tracer(), job.name);
  const bool isPartial = job.only != kEverything && output.pattern->isItemForItem();
  const Range written = isPartial ? output.touchedBy(job.only).elements : output.range;
  try {
    copyHostToDevice(*output.storage, written.intersect(output.range), home);
  } catch (const OutOfMemory& error) {
    throwPartlyWritten(job.name, error);
  }
}

}  // namespace

void runJob(const Job& job, const Kernels& kernels) {
  Team* const team = teamOf(job);
  team != nullptr ? team->run(job, kernels) : issueJob(job, kernels);
  if (job.awaited != nullptr && !job.awaited->hasRun) return;
  for (const Operand& operand : job.operands) {
    const bool isOutput = operand.mode != Mode::read && operand.storage != nullptr;
    if (isOutput && isDevice(operand.storage->mirror().devices().home())) sendHome(job, operand);
  }
}

}  // namespace mirrored::detail
