#include <cstring>

#include "mirrored/runtime/subtrees.hpp"
#include "runtime/jobs/execution.hpp"

namespace mirrored::detail {
namespace {

/// The values of a part's subtrees, on its device.
struct Subtrees {
  Share share;
  std::unique_ptr<DeviceBlock> values;
};

/// Combines the subtrees of consecutive parts. The stack of waiting subtrees travels from device
/// to device, so all arithmetic stays on devices and the host waits for nothing.
class Combiner {
 public:
  Combiner(Execution& execution, const TreeKernels& kernels)
      : execution_(execution), kernels_(kernels) {}

  Subtrees reduce(const Task& task) {
    const std::size_t count = subtreeCount(task.share.items, execution_.total);
    Subtrees subtrees{task.share, allocate(task.share.device, count)};
    execution_.launchReading(task, kernels_.reduce, {.subtrees = subtrees.values->data()});
    return subtrees;
  }

  void push(const Subtrees& subtrees) {
    combine(subtrees.share.device,
            {.items = subtrees.share.items, .subtrees = subtrees.values->data()});
  }

  void finish(Memory device, std::byte* result) {
    combine(device, {.items = {execution_.total, execution_.total}, .result = result});
  }

 private:
  std::unique_ptr<DeviceBlock> allocate(Memory device, std::size_t values) {
    return execution_.runtime.device(device).allocateTemporary(values * kernels_.valueBytes);
  }

  void moveStackTo(Memory device) {
    if (stack_ && device == stackDevice_) return;
    auto moved = allocate(device, treeDepth(execution_.total));
    if (stack_) {
      const Label label = partialResults();
      copyBetweenDevices(execution_.runtime,
                         {stackDevice_, stack_->data(), 0, &stack_->uses(), &label},
                         {device, moved->data(), 0, &moved->uses(), &label}, stack_->bytes());
    }
    moved->uses().orderBefore(execution_.runtime.device(device).backend.stream(Lane::work),
                              kEverything, Access::write);
    stack_ = std::move(moved);
    stackDevice_ = device;
  }

  void combine(Memory device, Part part) {
    moveStackTo(device);
    part.stack = stack_->data();
    execution_.launchOn(device, kernels_.combine, part);
    stack_->uses().add(kEverything, Access::write, execution_.fenceOn(device));
  }

  Execution& execution_;
  const TreeKernels& kernels_;
  std::unique_ptr<DeviceBlock> stack_;
  Memory stackDevice_ = 0;
};

bool isEverything(const Execution& execution, const Task& task) {
  return task.share.items.size() == execution.total;
}

// The result lands on the first share's device, at the address that `destination` gives when the
// last kernel is about to be queued.
template <std::invocable Destination>
void reduceOnDevices(Execution& execution, const TreeKernels& kernels, Destination destination) {
  Combiner combiner(execution, kernels);
  std::vector<Subtrees> parts;
  const auto launchAll = [&](std::span<Task> tasks) {
    for (const Task& task : tasks) {
      if (isEverything(execution, task)) {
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
  std::ranges::sort(parts, {}, [](const Subtrees& part) { return part.share.items.begin; });
  for (const Subtrees& part : parts) combiner.push(part);
  combiner.finish(execution.shares.front().device, destination());
}

// For when the host has no memory that a kernel can write.
void reduceAndDownload(Execution& execution, const TreeKernels& kernels, Device& device,
                       void* result) {
  const auto onDevice = device.allocateTemporary(kernels.valueBytes);
  reduceOnDevices(execution, kernels, [&] { return onDevice->data(); });
  const Copy copy{static_cast<std::byte*>(result), onDevice->data(), kernels.valueBytes};
  device.backend.copy(Route::download, {{copy}}, false, Lane::work);
  waitUnlocked(execution.lock, {{device.backend.stream(Lane::work).mark()}});
}

}  // namespace

void runReduction(const Job& job, const TreeKernels& kernels, void* result) {
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  if (execution.needsHost()) {
    execution.runOnHost(kernels.reduce, static_cast<std::byte*>(result));
    return;
  }
  Device& device = execution.runtime.device(execution.shares.front().device);
  std::shared_ptr<std::byte> mailbox = device.takeMailbox();
  if (!mailbox) return reduceAndDownload(execution, kernels, device, result);
  reduceOnDevices(execution, kernels, [&] { return mailbox.get(); });
  waitUnlocked(execution.lock, {{device.backend.stream(Lane::work).mark()}});
  std::memcpy(result, mailbox.get(), kernels.valueBytes);
  device.returnMailbox(std::move(mailbox));
}

void runReductionInto(const Job& job, const TreeKernels& kernels) {
  Execution execution(job, kernels.reduce);
  const Operand& output = *std::ranges::find(job.operands, Reach::result, &Operand::reach);
  if (output.range.empty()) return;
  if (execution.needsHost()) {
    execution.runOnHost(execution.total == 0 ? kernels.combine : kernels.reduce);
    return;
  }
  Mirror& mirror = mirrorOf(*output.storage);
  const Memory device = execution.shares.front().device;
  const auto reserve = [&] {
    return mirror.reserveOn(device, {output.range, output.range}, job.name);
  };
  Hold hold = reserve();
  if (hold->range != output.range &&
      execution.exceedsDevice(execution.shares.front(), hold->bytes())) {
    // The result may lie in a large allocation, which would leave the inputs no room.
    hold = Hold();
    execution.runtime.device(device).evictDownTo(0);
    hold = reserve();
  }
  reduceOnDevices(execution, kernels, [&] {
    hold = reserve();  // an input in the same container may have moved it
    mirror.prepareDevice(output.range, Access::write, device, job.name);
    hold->uses().orderBefore(hold->device.backend.stream(Lane::work), output.range, Access::write);
    return hold->at(output.range.begin);
  });
  hold->uses().add(output.range, Access::write, execution.fenceOn(device));
  mirror.commitDeviceWrite(output.range, device);
}

void runScan(const Job& job, const TreeKernels& kernels, const KernelRef& scan) {
  Execution execution(job, kernels.reduce);
  if (execution.total == 0) return;
  if (execution.needsHost()) {
    execution.runOnHost(scan);
    return;
  }
  Combiner combiner(execution, kernels);
  const auto launchAll = [&](std::span<Task> tasks) {
    std::vector<Subtrees> parts;
    if (!isEverything(execution, tasks.front())) {
      for (const Task& task : tasks) parts.push_back(combiner.reduce(task));
      for (const Subtrees& part : parts) combiner.push(part);
    }
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      std::byte* const carries = parts.empty() ? nullptr : parts[k].values->data();
      execution.launchWriting(tasks[k], scan, {.subtrees = carries});
    }
  };
  execution.forEachRound(Dependence::ordered, std::cref(launchAll));
}

}  // namespace mirrored::detail
