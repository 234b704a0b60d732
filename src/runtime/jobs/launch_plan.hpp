#pragma once

#include "coherence/holders.hpp"
#include "mirrored/coherence/range.hpp"
#include "mirrored/coherence/short_list.hpp"

namespace mirrored::detail {

/// Consecutive items of a job, and the device that does them.
struct Part {
  Memory device = 0;
  Range items;

  friend bool operator==(const Part&, const Part&) = default;
};

using Parts = ShortList<Part, 8>;

/// How a job's parts are run.
enum class Strategy : std::uint8_t {
  onHost,      ///< As one part, in the host's memory.
  atOnce,      ///< In one round, each on its device.
  replicated,  ///< In one round, in which every device does all the items.
  overlapped,  ///< With room for everything, but in chunks, so that kernels overlap the upload.
  streamed,    ///< In chunks, which may evict each other as a `Sweep` has it.
};

/// What the scheduler has decided for the items of a job that are still to be done. It is plain
/// data: making one allocates no device memory and queues nothing.
struct LaunchPlan {
  Strategy strategy = Strategy::atOnce;
  Parts parts;                  ///< In the order of their items.
  std::size_t chunkLength = 0;  ///< A power of two, in items; 0 if parts are not cut.
  bool inOrder = false;         ///< Whether a chunk must follow all the items before it.
  /// Whether each kernel gets an event, so that waiting for it does not wait for the next as well.
  bool exactFences = false;
  std::size_t margin = 0;       ///< The items to each side of a part that its outputs get room for.
  bool emptiesDevices = false;  ///< Whether all that can be is evicted before the next round.
  /// Whether it is streamed although it would fit, so that it and other work that do not fit
  /// together evict only chunks of each other.
  bool takesTurns = false;

  /// The parts or chunks that are launched together next.
  [[nodiscard]] Parts nextRound() const;
  /// Takes what `nextRound` gave out of `parts`. The job is done when none are left.
  void advance(const Parts& round);
};

}  // namespace mirrored::detail
