#pragma once

#include "runtime/jobs/execution.hpp"

namespace mirrored::detail {

/// The values of a part's subtrees, on its device.
struct Subtrees {
  Memory device;
  Range items;  ///< Framed.
  std::unique_ptr<DeviceBlock> values;
};

/// Combines the subtrees of consecutive parts. The stack of waiting subtrees travels from device
/// to device, so all arithmetic stays on devices and the host waits for nothing.
class Combiner {
 public:
  /// The first part begins at the framed item `from`.
  Combiner(Execution& execution, const TreeKernels& kernels, std::size_t from = 0)
      : execution_(execution), kernels_(kernels), from_(from), to_(from) {}

  Subtrees reduce(const Task& task);
  void push(const Subtrees& subtrees, bool leavesPrefixes = false);
  /// Sorts the parts, and pushes them.
  void pushAll(std::vector<Subtrees>& parts);
  /// Queues the last step of a reduction.
  void finish(Memory device, std::byte* result);

  // These block, and take and give values in the host's memory.

  Subtrees upload(Memory device, Range items, const std::byte* values);
  /// Starts with the subtrees up to the item `to`.
  void uploadStack(Memory device, std::size_t to, const std::byte* values);
  void downloadStack(std::byte* values);

 private:
  [[nodiscard]] std::size_t bytesOf(Range items) const;
  void moveStackTo(Memory device);
  void combine(Memory device, Launch part);

  Execution& execution_;
  const TreeKernels& kernels_;
  const std::size_t from_;
  std::size_t to_;
  std::unique_ptr<DeviceBlock> stack_;
  Memory stackDevice_ = 0;
};

/// Copies between the host and working memory after the device's kernels, and waits for that.
void copyNow(Execution& execution, Memory device, Route route, const Copy& copy);

}  // namespace mirrored::detail
