#pragma once

#include "runtime/jobs/round.hpp"

namespace mirrored::detail {

/// The values of the subtrees of some items, on a device.
struct Subtrees {
  Memory device;
  Range items;
  std::unique_ptr<DeviceBlock> values;
};

using SubtreesOfParts = ShortList<Subtrees, 8>;

/// Combines the subtrees of consecutive parts. The stack of those that wait for a sibling travels
/// from device to device, so all arithmetic stays on devices and the host waits for nothing.
class Combiner {
 public:
  /// The stack starts as that of the items `pushed`. If there are any, the caller fills it through
  /// `stackOn`.
  Combiner(Executor& executor, const TreeKernels& kernels, Range pushed = {})
      : executor_(executor), kernels_(kernels), pushed_(pushed) {}

  /// Room on `device` for the subtrees of `items`.
  Subtrees allocate(Memory device, Range items);
  /// Queues the reduction of one of the round's parts to its subtrees.
  Subtrees reduce(Round& round, const Part& part);
  /// Queues the push of the subtrees that come next. With `leavesPrefixes`, each is then replaced
  /// by the combination of all that precedes it.
  void push(const Subtrees& subtrees, bool leavesPrefixes = false);
  /// Sorts the subtrees of several parts by their items, and pushes them.
  void pushAll(std::span<Subtrees> all);
  /// Queues the scan of the round's parts, which come next.
  void scan(Round& round, const KernelRef& kernel);
  /// Queues the last step of a reduction, which writes to memory that `device` can reach.
  void finish(Memory device, std::byte* result);

  /// The stack, which is moved to `device` first if it is elsewhere.
  std::byte* stackOn(Memory device);
  /// The bytes in use on the stack.
  [[nodiscard]] std::size_t stackBytes() const { return bytesOf(pushed_); }

 private:
  [[nodiscard]] std::size_t bytesOf(Range items) const;
  void combine(Memory device, Launch launch);

  Executor& executor_;
  const TreeKernels& kernels_;
  Range pushed_;
  std::unique_ptr<DeviceBlock> stack_;
  Memory stackDevice_ = 0;
};

/// Copies partial results between the host and working memory, after the device's queued kernels.
/// Blocks for that, with the lock released.
void copyNow(Executor& executor, Memory device, Route route, const Copy& copy);

}  // namespace mirrored::detail
