#pragma once

#include "coherence/planner.hpp"
#include "mirrored/runtime/storage.hpp"
#include "runtime/mirror/block_writes.hpp"
#include "runtime/mirror/open_views.hpp"
#include "runtime/mirror/read_ahead.hpp"
#include "runtime/mirror/snapshot.hpp"
#include "runtime/transfer.hpp"
#include "trace/waste_finder.hpp"

namespace mirrored::detail {

/// Which allocation has room for each element on one device; null for none.
using Segments = RangeMap<std::shared_ptr<Allocation>>;

/// How to allocate a range on a device.
struct Reservation {
  Range needed;
  /// What to cover as well if there is room, with the allocations that it overlaps. If empty,
  /// exactly `needed` is allocated.
  Range welcome;
  Lane lane = Lane::work;
};

/// What a new capacity needs that may not be had.
struct Room {
  std::size_t capacity;
  HostMemory host;  ///< Empty if the host needs no copy yet.
  BlockFlags readable;
  BlockWrites writable;
};

/// Joins the coherence state of an array to its host and device memory. Everything here needs the
/// context's lock. `validity` covers all indices; no device holds changes beyond `size`.
class Mirror final : public Storage {
 public:
  Mirror(Runtime& runtime, std::shared_ptr<Runtime> keepAlive, std::size_t elementSize);
  ~Mirror();

 private:
  std::shared_ptr<Runtime> keepAlive_;  // first, so that it outlives the memory below

 public:
  Runtime& runtime;
  Label label;
  std::unique_ptr<WasteFinder> waste;  ///< Null unless the process is traced.
  Distribution workDistribution = Distribution::blocks();
  std::size_t rowLength = 1;
  bool isExported = false;  ///< Whether other processes are to reach its device memory.
  OpenViews views;
  RangeMap<Holders> movedSinceView;  ///< The devices on which memory that a view gave out has gone.

  HostMemory hostMemory;
  PendingUses hostUses;
  BlockFlags blockFlags;
  BlockWrites blockWrites;
  ReadAhead readAhead;

  /// Writes through `v[i]` and raw pointers are missing from it until `noticeWrites`.
  Validity& validity() {
    settled_ = {};
    return validity_;
  }
  [[nodiscard]] std::size_t blockLength() const {
    return std::size_t{1} << blockShift(elementSize);
  }

  /// `range`, and if it ends at the size, whatever lies beyond.
  [[nodiscard]] Range withTail(Range range) const {
    return {range.begin, range.end == size ? kEverything.end : range.end};
  }
  [[nodiscard]] Range bytesOf(Range range) const { return range.scaled(elementSize); }

  // Size: resizing.cpp

  /// The sum. Throws `std::length_error` if a container could not hold that many elements.
  std::size_t checkedSize(std::size_t count, std::size_t added, const char* operation) const;

  /// Does all that can fail of a change of capacity, and changes nothing.
  Room prepareRoom(Lock& lock, std::size_t count, bool needsHost, const char* operation);
  /// Only its allocations.
  Room makeRoom(std::size_t count, bool needsHost);
  /// Moves the host's copy, and returns its old memory. Device copies stay.
  HostMemory moveTo(Room room);
  /// Discards the values from `first` on.
  void truncate(std::size_t first);

  // Transfers: mirror.cpp

  /// Queues what makes `range` current in `to`, which has room for it.
  void fetch(Range range, Memory to);
  /// Queues the downloads after which `device` can drop `range`.
  void save(Range range, Memory device);
  /// Queues the copies of a transfer, from this mirror to the same indices of `target`.
  void copyTo(Mirror& target, const Transfer& transfer);
  /// Queues copies of the current values of `range` to a place that is not the mirror's own, and
  /// adds them to `counters`.
  void copyOut(Range range, const Endpoint& to, Stats& counters);
  /// About how many bytes `device` needs from the host to read `range`. If they will earn pinning,
  /// that is done now.
  std::size_t expectUpload(Range range, Memory device);
  /// Ends what the host was allowed that conflicts with an access from elsewhere.
  void revokeHost(Range range, Access access);
  /// Readies a reserved range for work on `device`, and queues the transfers that it needs.
  void prepareDevice(Range range, Access access, Memory device, const char* operation);
  /// Records that queued work writes `range` on `device`.
  void commitDeviceWrite(Range range, Memory device);

  // Host memory and access: host_access.cpp

  void allocateHost();
  /// Installs fresh host memory, which holds every range of zeros.
  HostMemory adoptHost(HostMemory memory);
  /// Readies `range` for the host; a write is recorded. The caller has checked the views.
  void acquireHost(Lock& lock, Range range, Access access, const char* operation);
  /// Waits for the copies that conflict with a host access. Returns false if there were none, and
  /// so the lock was never released.
  bool waitForHost(Lock& lock, Range range, Access access);
  /// One attempt at making `range` current for reading, or quiet for writing; it records no write.
  /// Returns false if the lock was released, after which the caller must think again.
  bool tryReadyHost(Lock& lock, Range range, Access access, const char* operation);
  /// The same until it succeeds. The caller has checked the views.
  void readyHost(Lock& lock, Range range, Access access, const char* operation);
  void commitHostWrite(Range range);
  /// Tells the trace that all of a range that the host has is about to be marked changed.
  void noteMarking(Range range, Waste culprit);
  /// Under AddressSanitizer, makes it an error to touch what the host lacks of `range`.
  void poisonStale(Range range);
  void unpoison(Range range) const;

  // Device memory: placement.cpp

  /// Finds or makes one allocation for the range, evicting if need be. Empty if there is no room.
  Hold tryReserve(Memory device, const Reservation& reservation);
  /// The same, but throws `OutOfMemory`.
  Hold reserveOn(Memory device, const Reservation& reservation, const char* operation);
  /// The allocation that has all of `range`, or null.
  std::shared_ptr<Allocation> allocationFor(Memory device, Range range);
  /// Saves the changes in an allocation that is not held, and frees it.
  void evict(Allocation& allocation);
  /// Saves and drops `range` on `device`, and frees what lies wholly within it.
  void release(Memory device, Range range);
  /// Frees device memory beyond `size`, where there is room to move the rest.
  void trimDevices();
  Segments& segmentsOn(Memory device);

  // Raw pointers: kept_pointers.cpp

  /// Grants raw pointers into `range`. The caller has checked the views.
  void lendHost(Lock& lock, Range range, Access access, const char* operation);
  /// Makes new elements reachable through the pointers that are out.
  void extendLoan(Lock& lock, Range added, const char* operation);
  /// Records the writes that were made through `v[i]` and raw pointers.
  void noticeWrites(Range range);
  /// The same, after which pointers into `range` may no longer be written.
  void endLoan(Range range, Access deviceAccess);
  /// Forgets the pointers into `range`, whose values are about to be discarded.
  void forgetPointers(Range range);
  /// Forgets all pointers, which are about to become invalid.
  void invalidatePointers();
  /// With `MIRRORED_CHECK`: remembers the host's bytes wherever writing them is not allowed.
  void watch(Range range);
  /// Throws `AccessConflict` if watched bytes have changed.
  void checkWatched(Range range, const char* operation) {
    if (!watched_.empty()) compareWatched(range, operation);
  }
  /// The watched elements that have changed while a copy may still be reading them.
  Range writtenUnderUpload(Range range);
  void unwatch(Range range) { watched_.forget(range); }

 private:
  enum class Loan : std::uint8_t { none, readable, writable };

  /// The last access by a device, which a like one need not prepare again. Any look at the state,
  /// and any grant to the host, clears it.
  struct Settled {
    Range range;
    Memory device = kHost;
    Access access = Access::read;

    [[nodiscard]] bool covers(Range wanted, Access use, Memory where) const {
      return device == where && range.contains(wanted) && (writes(access) || !writes(use));
    }
  };

  void run(const Exchange& plan);
  void count(const Transfer& transfer);
  std::vector<Range> collectMarks(Range range);
  void refresh(Range range, Memory device);
  void compareWatched(Range range, const char* operation);
  Range roomyRange(Memory device, Range welcome);
  Hold moveInto(std::shared_ptr<Allocation> allocation);

  Validity validity_{Holders::only(kZeros)};
  std::vector<Segments> segments_;  // empty until a device is used
  Settled settled_;
  Loan loan_ = Loan::none;
  Snapshot lent_;
  Snapshot watched_;
};

inline Mirror& mirrorOf(Storage& storage) { return static_cast<Mirror&>(storage); }
inline const Mirror& mirrorOf(const Storage& storage) {
  return static_cast<const Mirror&>(storage);
}

inline Endpoint endpointOf(Allocation& allocation) {
  return {allocation.device.index, allocation.at(allocation.range.begin), allocation.range.begin,
          &allocation.uses(), &allocation.owner.label};
}

}  // namespace mirrored::detail
