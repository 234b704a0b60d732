#pragma once

#include "runtime/mirror/host_access.hpp"

// Moves the host's copy of a mirror to new memory. The caller holds `lock`, which these release
// while they wait or copy. The old memory that they return is best freed once it is released.

namespace mirrored::detail {

/// Copies `runs` from `elements` to the same indices of the host's copy, which is recorded as
/// holding them already: an eviction by another thread then leaves them alone.
void copyIntoHost(Mirror& mirror, Lock& lock, const std::byte* elements,
                  std::span<const Range> runs);

/// Does all that can fail or wait of a change of capacity, and changes no value.
Room prepareRoom(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                 const char* operation);
/// Moves the host's copy, whose writes have been collected and which no queued copy uses, to
/// `room`.
HostMemory moveHost(Mirror& mirror, Lock& lock, Room room);

/// Changes the capacity. With `needsHost`, the host then has memory.
HostMemory reallocate(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                      const char* operation);
/// The same if the capacity is less than `needed`, with room for many further elements.
HostMemory growCapacity(Mirror& mirror, Lock& lock, std::size_t needed, bool needsHost,
                        const char* operation);

}  // namespace mirrored::detail
