#pragma once

#include "coherence/range_map.hpp"
#include "runtime/mirror/allocation.hpp"

namespace mirrored::detail {

/// How to allocate a range on a device.
struct Reservation {
  Range needed;
  /// What to cover as well if there is room, with the allocations that it overlaps. If it is empty,
  /// exactly `needed` is allocated.
  Range welcome;
  Lane lane = Lane::work;
  std::size_t bytesToFollow = 0;  ///< What the same work has yet to find room for on the device.
};

/// Chooses the range of a new allocation for `owner`, which has the allocations `present` on
/// `device`, and evicts to make room for it. Null if there is none. If it is `exported`, other
/// processes can map it.
AllocationRef tryAllocate(Mirror& owner, Device& device, const RangeMap<AllocationRef>& present,
                          const Reservation& reservation, bool exported);

}  // namespace mirrored::detail
