#pragma once

#include "coherence/validity.hpp"
#include "runtime/mirror/reservation.hpp"

namespace mirrored::detail {

/// The device memory of one array. On each device, an element has room in at most one allocation,
/// and it has room wherever the directory says that the device holds it. `Device` chooses what to
/// evict, and `Mirror` saves the values first.
class DeviceCopies {
 public:
  explicit DeviceCopies(Mirror& owner) : owner_(owner) {}

  /// Whether any device has ever been asked for room.
  [[nodiscard]] bool wereUsed() const { return allocations_ != nullptr; }
  /// Makes later allocations ones that other processes can map.
  void exportAllocations() { areExported_ = true; }

  /// Where the user's own memory is, if the array is over any: on a device, or else on the host.
  [[nodiscard]] Memory home() const { return home_; }
  /// Uses the user's memory on `device` for all the elements, as `Allocation::makeHome` says.
  void makeHome(Memory device, std::span<std::byte> memory, StreamRef stream);
  /// Notes that this memory has been released.
  void forgetHome() { home_ = kHost; }

  /// The allocation that has room for all of `range`, or null.
  [[nodiscard]] Allocation* find(Memory device, Range range) const {
    if (!wereUsed()) return nullptr;
    const auto [run, allocation] = on(device).runAt(range.begin);
    return run.contains(range) ? allocation.get() : nullptr;
  }
  /// Calls `visit(run, allocation)` for the parts of `range` that have room on `device`.
  template <std::invocable<Range, Allocation&> Visit>
  void forEach(Memory device, Range range, const Visit& visit) const {
    if (!wereUsed()) return;
    on(device).forEach(range, [&](Range run, const AllocationRef& allocation) {
      if (allocation) visit(run, *allocation);
    });
  }

  /// Finds or makes one allocation for `reservation.needed`, into which it moves what the device
  /// holds there. It evicts if need be, and gives an empty hold if there is still no room.
  Hold tryReserve(Memory device, const Reservation& reservation);
  /// An allocation like the one that has all the elements, for `adopt`. It is empty if that would
  /// evict, or if anyone else may know the address of the present one.
  Hold tryMakeSuccessor(Memory device);
  /// Uses `allocation` for its range from now on. It must have what the device holds there.
  void adopt(Allocation& allocation);
  /// Evicts the allocation that goes on past the size, and returns whether there was one to evict.
  bool evictSlack(Memory device);
  /// Moves the elements before `end` out of an allocation that goes on past it, if there is room.
  void cutAt(Memory device, std::size_t end);
  /// Frees the allocations that lie wholly within `range`, of which `device` must hold nothing.
  void free(Memory device, Range range);
  /// Frees its own allocations, and takes over those of another array's copies.
  void takeFrom(DeviceCopies& other);
  /// Frees everything, once the queued work is done with it.
  void clear();

  /// Notes that the user is given a pointer to `range`, which lies in `allocation`.
  void noteView(Allocation& allocation, Range range);
  /// Whether memory into which the user may have kept a pointer has since been freed.
  [[nodiscard]] bool hasMovedSinceView(Memory device, Range range) const;

  /// Whether each device has room for all that `validity` says it holds of `range`.
  [[nodiscard]] bool agreeWith(const Validity& validity, Range range) const;

 private:
  using AllocationMap = RangeMap<AllocationRef>;  // null where there is no room

  [[nodiscard]] const AllocationMap& on(Memory device) const {
    return allocations_[static_cast<std::size_t>(device)];
  }
  AllocationMap& mapOf(Memory device);
  [[nodiscard]] bool displacesChunks(const Device& device, Range needed) const;
  Hold moveInto(const AllocationRef& allocation);
  void noteFreed(const Allocation& allocation, Range run);

  Mirror& owner_;
  std::unique_ptr<AllocationMap[]> allocations_;  // for each device; null until one is used
  Lazy<RangeMap<Holders>> movedSinceView_;
  std::int8_t home_ = kHost;
  bool areExported_ = false;
};

}  // namespace mirrored::detail
