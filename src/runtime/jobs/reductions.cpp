#include <cstring>

#include "mirrored/runtime/subtrees.hpp"
#include "runtime/jobs/combiner.hpp"
#include "runtime/jobs/recomputation.hpp"

namespace mirrored::detail {
namespace {

// The result lands on the first share's device, at the address that `destination` gives when the
// last kernel is about to be queued.
template <std::invocable Destination>
void reduceOnDevices(Execution& execution, const TreeKernels& kernels, Destination destination) {
  Combiner combiner(execution, kernels);
  std::vector<Subtrees> parts;
  const auto launchAll = [&](std::span<Task> tasks) {
    for (const Task& task : tasks) {
      if (execution.isEverything(task)) {
        execution.launchReading(task, kernels.reduce, {.result = destination()});
      } else {
        parts.push_back(combiner.reduce(task));
      }
    }
  };
  if (execution.total != 0) {
    execution.forEachRound(Dependence::combined, std::cref(launchAll));
    if (parts.empty()) return;
  }
  combiner.pushAll(parts);
  combiner.finish(execution.shares.front().device, destination());
}

// For when the host has no memory that a kernel can write.
void reduceAndDownload(Execution& execution, const TreeKernels& kernels, Device& device,
                       void* result) {
  const auto onDevice = device.allocateTemporary(kernels.valueBytes);
  reduceOnDevices(execution, kernels, [&] { return onDevice->data(); });
  copyNow(execution, device.index, Route::download,
          {static_cast<std::byte*>(result), onDevice->data(), kernels.valueBytes});
}

void reduceToHost(Execution& execution, const TreeKernels& kernels, void* result) {
  Device& device = execution.runtime.device(execution.shares.front().device);
  std::shared_ptr<std::byte> mailbox = device.takeMailbox();
  if (!mailbox) return reduceAndDownload(execution, kernels, device, result);

  reduceOnDevices(execution, kernels, [&] { return mailbox.get(); });
  countTransfer(execution.runtime.partialResultStats, device.index, kHost, kernels.valueBytes);
  waitUnlocked(execution.lock, {{device.backend.stream(Lane::work).mark()}});
  std::memcpy(result, mailbox.get(), kernels.valueBytes);
  device.returnMailbox(std::move(mailbox));
}

// Leaves the values of the subtrees of a job's block in the host's memory.
void reduceToSubtrees(Execution& execution, const TreeKernels& kernels, std::byte* subtrees) {
  Combiner combiner(execution, kernels, execution.job().frame.first);
  std::vector<Subtrees> parts;
  execution.forEachRound(Dependence::combined, [&](std::span<Task> tasks) {
    for (const Task& task : tasks) parts.push_back(combiner.reduce(task));
  });
  if (parts.size() == 1) {
    DeviceBlock& values = *parts.front().values;
    return copyNow(execution, parts.front().device, Route::download,
                   {subtrees, values.data(), values.bytes()});
  }
  combiner.pushAll(parts);
  combiner.downloadStack(subtrees);
}

}  // namespace

void runReduction(const Job& job, const TreeKernels& kernels, void* result) {
  if (Team* const team = teamOf(job)) return team->reduce(job, kernels, result);
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  if (execution.needsHost()) {
    execution.runOnHost(kernels.reduce, {.result = static_cast<std::byte*>(result)});
    return;
  }
  const auto recomputed = Recomputation::ifAskedFor(execution, kernels.reduce);
  if (recomputed)
    recomputed->runOnAllItems(kernels.reduce,
                              {kernels.numbers, kernels.valueBytes, &Launch::result});
  reduceToHost(execution, kernels, result);
  if (recomputed) recomputed->compare(static_cast<const std::byte*>(result));
}

void runReductionInto(const Job& job, const TreeKernels& kernels) {
  if (Team* const team = teamOf(job)) return team->reduce(job, kernels, nullptr);
  Execution execution(job, kernels.reduce);
  const Operand& output = *std::ranges::find(job.operands, Reach::result, &Operand::reach);
  if (output.range.empty()) return;
  if (execution.needsHost()) {
    execution.runOnHost(execution.total == 0 ? kernels.combine : kernels.reduce);
    return;
  }
  const auto recomputed = Recomputation::ifAskedFor(execution, kernels.reduce);
  if (recomputed) recomputed->runOnAllItems(kernels.reduce);

  Mirror& mirror = output.storage->mirror();
  const Memory device = execution.shares.front().device;
  const Need need{&mirror,
                  device,
                  output.range,
                  Access::write,
                  &execution.runtime.device(device).backend.stream(Lane::work),
                  output.range};
  std::optional<DeviceAccess> access;
  const auto reserve = [&] {
    access.emplace(job.name).add(need);
    if (!access->tryReserve()) access->open();
  };
  reserve();
  if (const Allocation* const found = mirror.devices().find(device, output.range).get();
      found->range != output.range &&
      execution.exceedsDevice(execution.shares.front(), found->bytes())) {
    // The result may lie in a large allocation, which would leave the inputs no room.
    access.reset();
    execution.runtime.device(device).evictDownTo(0);
  }
  reserve();
  reduceOnDevices(execution, kernels, [&] {
    access->open();
    return access->data(0);
  });
  access->commit(0, execution.fenceOn(device));
  if (recomputed) recomputed->compare();
}

void reduceBlock(const Job& job, const TreeKernels& kernels, std::byte* subtrees) {
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  if (execution.needsHost()) return execution.runOnHost(kernels.reduce, {.subtrees = subtrees});
  const auto recomputed = Recomputation::ifAskedFor(execution, kernels.reduce);
  if (recomputed) {
    const std::size_t count = subtreeCount(execution.framed({0, execution.total}), job.frame.total);
    recomputed->runOnAllItems(kernels.reduce,
                              {kernels.numbers, count * kernels.valueBytes, &Launch::subtrees});
  }
  reduceToSubtrees(execution, kernels, subtrees);
  if (recomputed) recomputed->compare(subtrees);
}

void combineNow(const Job& job, const TreeKernels& kernels, const Launch& part,
                std::size_t resultBytes) {
  if (kernels.combinesAlikeOnHost) return kernels.combine(part);
  Execution execution(job, kernels.reduce);
  if (execution.needsHost()) {
    execution.lock.unlock();
    return kernels.combine(part);
  }
  const Memory device = execution.shares.front().device;
  Combiner combiner(execution, kernels, part.stackFrom);
  combiner.uploadStack(device, part.items.begin, part.stack);
  if (part.result == nullptr) {
    combiner.push(combiner.upload(device, part.items, part.subtrees));
    return combiner.downloadStack(part.stack);
  }
  const auto result = execution.runtime.device(device).allocateTemporary(resultBytes);
  combiner.finish(device, result->data());
  copyNow(execution, device, Route::download, {part.result, result->data(), resultBytes});
}

}  // namespace mirrored::detail
