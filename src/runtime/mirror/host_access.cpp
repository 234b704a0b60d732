#include "runtime/mirror/host_access.hpp"

#include "device/quietly.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kMaxSnapshotBytes = std::size_t{1} << 20;

// A copy into pageable memory blocks until its source is ready, and would do so under the lock.
bool waitForSources(Mirror& mirror, Lock& lock, Range range) {
  HostMemory& memory = mirror.host().memory();
  if (memory.pinned() || mirror.runtime().kind != DeviceKind::cuda) return false;
  std::vector<Fence> fences;
  for (const Transfer& transfer : planFetch(mirror.validity(), range, kHost, {})) {
    if (!isDevice(transfer.from)) continue;
    mirror.devices().forEach(
        transfer.from, hullOf(transfer.ranges), [&](Range run, Allocation& allocation) {
          allocation.recordedUses().collectConflicts(run, Access::read, fences);
        });
  }
  if (!fences.empty()) memory.prefault(mirror.bytesOf(range));  // while the GPU works
  return waitUnlocked(lock, fences);
}

}  // namespace

bool waitForHost(Mirror& mirror, Lock& lock, Range range, Access access) {
  std::vector<Fence> fences;
  mirror.host().collectConflicts(range, access, fences);
  return waitUnlocked(lock, fences);
}

bool tryReadyHost(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation) {
  mirror.allocateHost();
  mirror.host().memory().noteUse(mirror.bytesOf(range));
  mirror.checkKeptPointers(range, operation);
  if (reads(access) && !isCurrent(mirror.validity(), range, kHost)) {
    if (Verifier* const verifier = mirror.runtime().verifier()) verifier->checkAll();
    mirror.takeForwarded(range);
    if (waitForSources(mirror, lock, range)) return false;
    mirror.fetch(range, kHost);
  }
  if (waitForHost(mirror, lock, range, access)) return false;
  mirror.recordHostAccess(range, access);
  return true;
}

void readyHost(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation) {
  while (!tryReadyHost(mirror, lock, range, access, operation))
    mirror.views().check(range, access, operation);
}

void acquireHost(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation) {
  if (range.empty()) return;
  readyHost(mirror, lock, range, access, operation);
  if (writes(access)) mirror.recordHostWrite(range);
}

void widenToAll(Mirror& mirror, Access access) {
  HostCopy& host = mirror.host();
  const Range all{0, mirror.size()};
  const auto isFreeFor = [&](Access wanted) {
    return !mirror.views().conflictWith(all, wanted) && host.isFreeFor(all, wanted);
  };
  if (mirror.runtime().checking || all.empty()) return;
  const auto [first, holders] = mirror.validity().runAt(0);
  if (writes(access) && first.contains(all) && holders == Holders::only(kHost) &&
      isFreeFor(access)) {
    host.allowEverywhere(access);
  } else if (mirror.storage().allReadable == nullptr && holders.has(kHost) &&
             isCurrent(mirror.validity(), all, kHost) && isFreeFor(Access::read)) {
    host.allowEverywhere(Access::read);
  }
}

std::byte* openOnHost(Storage& array, Range range, Access access, const char* operation) {
  Call lock(array.mirror().runtime(), operation);
  acquireHost(array.mirror(), lock, range, access, operation);
  return array.host;
}

void recordWholesaleWrite(Mirror& mirror, Range range, Waste culprit) {
  if (mirror.observer().findsWaste()) mirror.collectHostWrites(range);
  mirror.observer().noteWholesaleWrite(range, culprit);
  mirror.recordHostWrite(range);
}

// A write through a raw pointer cannot be seen. A large range therefore counts as changed when a
// writable pointer is granted; a small one is compared with a snapshot when a device next needs it.
void grantPointers(Mirror& mirror, Lock& lock, Range range, Access access, const char* operation) {
  readyHost(mirror, lock, range, access, operation);
  HostCopy& host = mirror.host();
  host.noteGrant(access);
  if (!writes(access)) return;

  const std::size_t mostCompared =
      std::min(mirror.capacity(), kMaxSnapshotBytes / mirror.elementSize());
  if (mirror.size() > mostCompared || mirror.runtime().sharesHost())
    return recordWholesaleWrite(mirror, range, Waste::grantedWritable);
  mirror.observer().unwatch(range);
  for (const Range run : notHostOnly(mirror.validity(), range)) {
    // With no room for a snapshot, the range counts as changed, as a large one does.
    if (!quietly([&] { host.copyGranted(run, mostCompared); })) mirror.recordHostWrite(run);
  }
}

}  // namespace mirrored::detail
