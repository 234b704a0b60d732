#pragma once

#include "runtime/mirror/mirror.hpp"

// Copies from wherever a mirror keeps its elements. The caller holds the context's lock.

namespace mirrored::detail {

/// Queues the copies of `transfer`, from `source` to the same indices of `target`, which may be the
/// same mirror. Both must have room. It records nothing in either directory.
void queueTransfer(Mirror& source, Mirror& target, const Transfer& transfer);

/// Queues copies of the current values of `range` to memory that is not the mirror's own, and adds
/// them to `counters`. The mirror gets no memory, and no range of it becomes current anywhere.
void copyOut(Mirror& mirror, Range range, const Endpoint& to, Stats& counters);

}  // namespace mirrored::detail
