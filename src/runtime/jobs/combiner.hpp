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
  /// `stackOn`. No item from `end` on will be pushed.
  Combiner(Executor& executor, const TreeKernels& kernels, Range pushed = {},
           std::size_t end = SIZE_MAX)
      : executor_(executor), kernels_(kernels), pushed_(pushed), end_(end) {}

  /// Room on `device` for the subtrees of `items`.
  Subtrees allocate(Memory device, Range items);
  /// Queues the reduction of one of the round's parts to its subtrees.
  Subtrees reduce(Round& round, const Part& part);
  /// Queues the push of the subtrees that come next. With `leavesPrefixes`, each is then replaced
  /// by the combination of all that precedes it.
  void push(const Subtrees& subtrees, bool leavesPrefixes = false);
  /// Queues the reduction of one of the round's chunks, which comes next, and its push.
  void pushChunk(Round& round, const Part& chunk);
  /// Queues the push of what another device's combiner has made of the items that come next. The
  /// stack stays where it is.
  void pushStackOf(Combiner& next);
  /// Queues the scan of the round's parts, which come next.
  void scan(Round& round, const KernelRef& kernel);
  /// Queues the last step of a reduction, which writes to memory that `device` can reach.
  void finish(Memory device, std::byte* result);

  /// The stack, which is moved to `device` first if it is elsewhere.
  std::byte* stackOn(Memory device);
  /// The device that has the stack.
  [[nodiscard]] Memory stackDevice() const { return stackDevice_; }
  /// The bytes in use on the stack.
  [[nodiscard]] std::size_t stackBytes() const { return bytesOf(pushed_); }

 private:
  [[nodiscard]] std::size_t bytesOf(Range items) const;
  [[nodiscard]] std::size_t greatestDepth() const;
  void combine(Memory device, Launch launch);

  Executor& executor_;
  const TreeKernels& kernels_;
  Range pushed_;
  std::size_t end_;
  std::unique_ptr<DeviceBlock> stack_;
  Memory stackDevice_ = 0;
  Subtrees chunk_{};  // reused, since a free may wait for the device
};

/// Copies partial results between the host and working memory, after the device's queued kernels.
/// Blocks for that, with the lock released.
void copyNow(Executor& executor, Memory device, Route route, const Copy& copy);

}  // namespace mirrored::detail
