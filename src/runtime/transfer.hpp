#pragma once

#include <span>

#include "device/host_memory.hpp"
#include "device/quietly.hpp"
#include "runtime/runtime.hpp"

namespace mirrored::detail {

/// One end of a transfer: consecutive elements in some memory.
struct Endpoint {
  Memory memory = kZeros;
  std::byte* data = nullptr;
  std::size_t first = 0;  ///< The index of the element at `data`.
  PendingUses* uses = nullptr;
  const Label* label = nullptr;  ///< Whose elements they are.
  HostMemory* host = nullptr;    ///< Set if `memory` is the host.
  /// In a target whose `uses` number the elements otherwise than the source: what they add.
  std::size_t shift = 0;

  /// As the target of copies in which each index gains `offset`. A loss wraps around.
  [[nodiscard]] Endpoint shiftedBy(std::size_t offset) const {
    return {memory, data, first - offset, uses, label, host, offset};
  }
};

/// Calls `queue`, which puts several copies on `stream`, as `traced` does. If that fails half way,
/// this waits for what did get queued, since nothing else will.
template <std::invocable Describe, std::invocable Queue>
void queueOrDrain(Runtime& runtime, Stream& stream, const Describe& describe, const Queue& queue) {
  try {
    traced(runtime.tracer(), stream, describe, queue);
  } catch (...) {
    quietly([&] { stream.synchronize(); });
    throw;
  }
}

/// Queues copies of sorted `ranges`, ordered against the other work at both ends. Copies within
/// the host are done at once.
void queueCopies(Runtime& runtime, const Endpoint& from, const Endpoint& to,
                 std::span<const Range> ranges, std::size_t elementSize);

/// Queues the move of `range` by `offset` within one piece of a device's memory, in one pass.
/// The move must suit `Backend::shift`.
void queueShift(Runtime& runtime, const Endpoint& place, Range range, std::size_t offset,
                std::size_t elementSize);

/// Queues a copy of bytes that no mirror holds from one device to another, through the host if
/// they have no link, and adds it to `counters`. Both places have the same `first`.
void copyBetweenDevices(Runtime& runtime, const Endpoint& source, const Endpoint& target,
                        std::size_t bytes, Stats& counters);

/// What a trace shows of copies of sorted `ranges`.
Activity describeCopies(const Label& label, Memory from, Memory to, Track track,
                        std::span<const Range> ranges, std::size_t elementSize);

/// Adds one copy to the counter of its direction.
void countTransfer(Stats& stats, Memory from, Memory to, std::size_t bytes);

}  // namespace mirrored::detail
