#pragma once

#include "runtime/mirror/mirror.hpp"

// Makes a mirror ready for the host. The caller holds `lock`, which these release while they wait,
// and has checked the open views. `operation` names the user's call in errors.

namespace mirrored::detail {

/// Blocks for the queued copies that conflict with a host access. Returns false if there were none,
/// and so the lock was never released.
bool waitForHost(Mirror& mirror, Lock& lock, Range range, Access access);
/// The same, but if it must wait it first clears `holds`, whose memory other threads may need.
template <std::ranges::range Holds>
bool waitForHostWithout(Holds& holds, Mirror& mirror, Lock& lock, Range range, Access access) {
  if (mirror.host().isFreeFor(range, access)) return false;
  holds.clear();
  waitForHost(mirror, lock, range, access);
  return true;
}

/// One attempt at making `range` current for reading, or quiet for writing. It records no write.
/// Returns false if the lock was released, after which the caller must check and try again.
bool tryReadyHost(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation);

/// Repeats `tryReadyHost` until it succeeds.
void readyHost(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation);

/// Calls `readyHost`, and then records the write if the access is one.
void acquireHost(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation);

/// After a host access or a change of size has been recorded, spares `v[i]` the look at its
/// block if every element is ready for `access`, or else for reading.
void widenToAll(Mirror& mirror, Access access);

/// `acquireHost` for a caller that does not hold the lock. Returns the array's first byte.
std::byte* openOnHost(Storage& array, Range range, Access access, const char* operation);

/// Calls `work`, which takes that many bytes of the host's memory and nothing that the lock guards.
/// If they are many, other threads have the lock meanwhile.
template <std::invocable Work>
void workOnHost(Lock& lock, std::size_t bytes, const Work& work) {
  constexpr std::size_t kMostBytesUnderLock = std::size_t{64} << 10;
  if (bytes <= kMostBytesUnderLock) return work();
  const Unlocked unlocked(lock);
  work();
}

/// Records all of `range`, which the host holds, as written, although the user may change little
/// of it. A trace blames `culprit` for uploads of what did not change.
void recordWholesaleWrite(Mirror& mirror, Range range, Waste culprit);

/// Readies `range` for raw pointers, which allow `access` until a device's access conflicts.
void grantPointers(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation);

}  // namespace mirrored::detail
