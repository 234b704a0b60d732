#include "runtime/mirror/reservation.hpp"

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

using Allocations = RangeMap<AllocationRef>;

// Adding a halo regrows an allocation once or twice. One that goes on growing gets slack, so that
// appending or a sliding window does not copy everything each time.
constexpr int kRegrowthsBeforeSlack = 2;

// A device's free memory is an estimate, and that of a user's allocator is unknown. So an
// allocation that fails is tried again with less slack.
constexpr int kTriesWithSlack = 3;

// Near the limit, slack that a view or a result holds is room that other arrays may need. So there
// it is a small share of the array, or one block.
constexpr std::size_t kSlackShareNearLimit = 32;

/// The allocation that has room for most of `needed`, or null.
Allocation* outgrownBy(Range needed, const Allocations& present) {
  const auto [run, allocation] = present.runAt(needed.begin + needed.size() / 2);
  return run.intersect(needed).size() > needed.size() / 2 ? allocation.get() : nullptr;
}

/// What is welcome, with slack and with the allocations that it cuts. It is only what is needed if
/// taking those in would move what an open view is writing.
Range roomyRange(Mirror& owner, const Allocations& present, const Reservation& reservation,
                 int regrowthsBeforeSlack) {
  const Range welcome = reservation.welcome;
  if (welcome.empty()) return reservation.needed;
  Range withSlack = welcome;
  present.forEach(welcome, [&](Range, const AllocationRef& old) {
    if (!old || old->regrowths < regrowthsBeforeSlack) return;
    const std::size_t slack = old->range.size() / 2;
    if (welcome.begin < old->range.begin)
      withSlack.begin = welcome.begin - std::min(welcome.begin, slack);
    if (welcome.end > old->range.end)
      withSlack.end = std::min(owner.capacity(), welcome.end + slack);
  });
  Range wide = withSlack;
  for (const std::size_t end : {withSlack.begin, withSlack.end - 1}) {
    const auto [run, allocation] = present.runAt(end);
    if (allocation) wide = wide.hull(run);
  }
  return owner.views().conflictWith(wide, Access::read) ? reservation.needed : wide;
}

/// The slack that an allocation of `bytes` can have without evicting: half of its share of the room
/// that is left once it has replaced `old`. So arrays that grow side by side all get some, and a
/// small newcomer evicts none of them.
std::size_t spareBytes(const Device& device, std::size_t bytes, std::size_t bytesToFollow,
                       const Allocation* old) {
  const std::size_t added = bytes + bytesToFollow;
  const std::size_t free = device.freeBytes();
  if (free <= added) return 0;
  const std::size_t freed = old == nullptr ? 0 : old->bytes();
  const __uint128_t left = __uint128_t{free - added} + freed;
  const __uint128_t share = left * bytes / (device.allocatedBytes() - freed + added);
  return static_cast<std::size_t>(std::min<__uint128_t>(share / 2, free - added));
}

/// `needed`, with up to `spare` more elements of `roomy`. Each side has a claim to half of them.
Range widened(Range needed, Range roomy, std::size_t spare) {
  const std::size_t above = roomy.end - needed.end;
  const std::size_t below =
      std::min(needed.begin - roomy.begin, spare - std::min(above, spare / 2));
  return {needed.begin - below, needed.end + std::min(above, spare - below)};
}

}  // namespace

// An array that grows evicts what has lain unused since it last grew, and then itself: two arrays
// that evicted each other would never keep any slack.
AllocationRef tryAllocate(Mirror& owner, Device& device, const Allocations& present,
                          const Reservation& reservation, bool exported) {
  const Range needed = reservation.needed;
  Range roomy = roomyRange(owner, present, reservation, kRegrowthsBeforeSlack);
  AllocationRef allocation;
  const auto tryRange = [&](Range range) {
    allocation = Allocation::tryMake(owner, device, range, reservation.lane, exported);
    return allocation.get() != nullptr;
  };
  const auto tryRoomy = [&] {
    return device.limitAllows(owner.bytesOf(roomy).size() + reservation.bytesToFollow) &&
           tryRange(roomy);
  };
  const auto tryAffordable = [&] {
    if (roomy == needed) return tryRange(needed);
    const std::size_t spare = spareBytes(device, owner.bytesOf(needed).size(),
                                         reservation.bytesToFollow, outgrownBy(needed, present));
    const std::size_t most =
        std::max({needed.size() / kSlackShareNearLimit, owner.host().blockLength(),
                  reservation.welcome.size() - needed.size()});
    std::size_t slack = std::min({spare / owner.elementSize(), roomy.size() - needed.size(), most});
    for (int tries = 0; tries < kTriesWithSlack && slack != 0; ++tries, slack /= 4) {
      if (tryRange(widened(needed, roomy, slack))) return true;
    }
    return tryRange(needed);
  };
  Allocation* const old = reservation.welcome.empty() ? nullptr : outgrownBy(needed, present);
  if (old != nullptr) {
    if (tryRoomy()) return allocation;
    roomy = roomyRange(owner, present, reservation, 0);  // the next regrowth may cost an upload
    if (device.evictUntil(tryAffordable, old->firstUse())) return allocation;
    if (old->mayBeEvicted()) old->evict();
  } else if (roomy != needed) {
    if (tryRoomy()) return allocation;
    roomy = roomy.intersect(reservation.welcome);
  }
  device.evictUntil(tryAffordable);
  return allocation;
}

}  // namespace mirrored::detail
