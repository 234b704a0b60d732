#pragma once

#include <vector>

#include "runtime/jobs/combiner.hpp"

namespace mirrored::detail {

/// Keeps the partial results of a reduction's rounds until they can be combined in order. A device
/// combines those of its chunks as they come, so their memory does not grow with their number.
class Collector {
 public:
  Collector(Executor& executor, const TreeKernels& kernels)
      : executor_(executor), kernels_(kernels) {}

  /// Queues the reduction of the round's parts or chunks.
  void reduce(Round& round);
  /// The subtrees of all the items, if one kernel has made them; or else null.
  [[nodiscard]] const Subtrees* sole() const {
    return ofParts_.size() == 1 ? &ofParts_.front() : nullptr;
  }
  /// Queues what is left to combine after the last round, and gives the stack of all the items.
  Combiner& join();

 private:
  Combiner& combinerOn(Memory device);

  Executor& executor_;
  const TreeKernels& kernels_;
  const Range items_ = executor_.scheduler().items();
  Combiner all_{executor_, kernels_, {items_.begin, items_.begin}, items_.end};
  SubtreesOfParts ofParts_;             // if they are not cut
  std::vector<Combiner> ofLaterParts_;  // if they are; the first part's chunks go to `all_`
};

}  // namespace mirrored::detail
