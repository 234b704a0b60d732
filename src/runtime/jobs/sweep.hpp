#pragma once

#include <array>
#include <vector>

#include "mirrored/runtime/job.hpp"
#include "runtime/jobs/launch_plan.hpp"
#include "runtime/runtime.hpp"

namespace mirrored::detail {

/// Orders evictions while a streamed job goes through its operands. The least recently used chunk
/// is the one that this job, or its repetition, needs next. So a device evicts in this order:
///
/// 1. what has lain unused since the operands were last streamed;
/// 2. the chunks that are done, from the latest back;
/// 3. what other work has used meanwhile;
/// 4. the chunks that are to come, from the last back;
/// 5. those that are in flight.
///
/// A job that takes turns with others swaps 2 and 3, and so ends up with all its chunks. The
/// members need the context's lock.
class Sweep {
 public:
  /// Comes before the first round of `parts`.
  Sweep(const Job& job, Runtime& runtime, const Parts& parts, bool takesTurns = false);

  /// Notes that the kernels of a round have been queued.
  void advance(const Parts& round);

 private:
  /// Evicting a chunk waits for its kernel and download, which the next uploads are to overlap.
  static constexpr std::size_t kRoundsInFlight = 2;

  struct Progress {
    Moment keptSince = 0;  ///< What has been used since then outlasts the chunks that are done.
    /// When each round in flight began, and when the last of them ended.
    std::array<Moment, kRoundsInFlight + 1> borders{};
  };

  Runtime& runtime_;
  std::vector<Progress> progress_;  // for each device
};

}  // namespace mirrored::detail
