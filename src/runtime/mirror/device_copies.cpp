#include "runtime/mirror/device_copies.hpp"

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

// Adding a halo regrows an allocation once or twice. One that goes on growing gets slack, so that
// appending or a sliding window does not copy everything each time.
constexpr int kRegrowthsBeforeSlack = 2;

}  // namespace

DeviceCopies::AllocationMap& DeviceCopies::mapOf(Memory device) {
  allocations_.resize(static_cast<std::size_t>(owner_.runtime().deviceCount()));
  return allocations_[static_cast<std::size_t>(device)];
}

// `welcome`, with slack and with the allocations that it cuts. The result is empty if taking those
// in would move what an open view is writing.
Range DeviceCopies::roomyRange(Memory device, Range welcome) const {
  if (welcome.empty()) return {};
  Range withSlack = welcome;
  forEach(device, welcome, [&](Range, const Allocation& old) {
    if (old.regrowths < kRegrowthsBeforeSlack) return;
    const std::size_t slack = old.range.size() / 2;
    if (welcome.begin < old.range.begin)
      withSlack.begin = welcome.begin - std::min(welcome.begin, slack);
    if (welcome.end > old.range.end)
      withSlack.end = std::min(owner_.capacity(), welcome.end + slack);
  });
  Range wide = withSlack;
  for (const std::size_t end : {withSlack.begin, withSlack.end - 1}) {
    const auto [run, allocation] = on(device).runAt(end);
    if (allocation) wide = wide.hull(run);
  }
  return owner_.views().conflictWith(wide, Access::read) ? Range{} : wide;
}

// A reading view keeps its old allocation, which stays right for as long as the view is open.
Hold DeviceCopies::moveInto(const AllocationRef& allocation) {
  const Memory device = allocation->device.index;
  forEach(device, allocation->range, [&](Range run, Allocation& old) {
    queueCopies(owner_.runtime(), old.endpoint(), allocation->endpoint(),
                heldBy(owner_.validity(), run, device), owner_.elementSize());
    allocation->regrowths = std::max(allocation->regrowths, old.regrowths + 1);
  });
  adopt(*allocation);
  return Hold(allocation.get());
}

void DeviceCopies::adopt(Allocation& allocation) {
  const Memory device = allocation.device.index;
  forEach(device, allocation.range, [&](Range run, const Allocation& old) { noteFreed(old, run); });
  mapOf(device).assign(allocation.range, AllocationRef(&allocation));
}

Hold DeviceCopies::tryReserve(Memory device, const Reservation& reservation) {
  if (Allocation* const found = find(device, reservation.needed)) return Hold(found);
  Device& home = owner_.runtime().device(device);
  if (owner_.bytesOf(reservation.needed).size() > home.ceiling()) return {};

  mapOf(device);
  AllocationRef allocation;
  const auto tryAllocate = [&](Range range) {
    allocation = Allocation::tryMake(owner_, home, range, reservation.lane, areExported_);
    return allocation.get() != nullptr;
  };
  const Range roomy = roomyRange(device, reservation.welcome);
  const bool found = (roomy.size() > reservation.needed.size() && tryAllocate(roomy)) ||
                     home.evictUntil([&] { return tryAllocate(reservation.needed); });
  return found ? moveInto(allocation) : Hold();
}

void DeviceCopies::cutAt(Memory device, std::size_t end) {
  const auto [run, allocation] = mapOf(device).runAt(end);
  if (!allocation || run.begin == end) return;
  if (auto fitted = Allocation::tryMake(owner_, allocation->device, {run.begin, end}, Lane::work,
                                        areExported_)) {
    moveInto(fitted);
  }
}

void DeviceCopies::free(Memory device, Range range) {
  std::vector<Range> inside;
  forEach(device, range, [&](Range run, const Allocation& allocation) {
    if (on(device).runAt(run.begin).first != run) return;
    inside.push_back(run);
    noteFreed(allocation, run);
  });
  for (const Range run : inside) mapOf(device).assign(run, {});
}

void DeviceCopies::takeFrom(DeviceCopies& other) {
  for (Memory device = 0; device < std::ssize(allocations_); ++device) free(device, kEverything);
  allocations_ = std::exchange(other.allocations_, {});
  for (Memory device = 0; device < std::ssize(allocations_); ++device)
    forEach(device, kEverything, [&](Range, Allocation& allocation) { allocation.passTo(owner_); });
}

void DeviceCopies::noteFreed(const Allocation& allocation, Range run) {
  if (!allocation.viewed) return;
  movedSinceView_.make().update(run,
                                [&](Holders moved) { return moved.with(allocation.device.index); });
}

void DeviceCopies::noteView(Allocation& allocation, Range range) {
  allocation.viewed = true;
  if (!movedSinceView_) return;
  movedSinceView_.make().update(
      range, [&](Holders moved) { return moved.without(allocation.device.index); });
}

bool DeviceCopies::hasMovedSinceView(Memory device, Range range) const {
  return !movedSinceView_->allOf(range, [=](Range, Holders moved) { return !moved.has(device); });
}

bool DeviceCopies::agreeWith(const Validity& validity, Range range) const {
  return validity.allOf(range, [&](Range run, Holders holders) {
    bool agree = true;
    for (Holders rest = holders.devices(); !rest.empty(); rest = rest.without(rest.first())) {
      std::size_t withRoom = 0;
      forEach(rest.first(), run, [&](Range piece, const Allocation& allocation) {
        if (allocation.range.contains(piece)) withRoom += piece.size();
      });
      agree = agree && withRoom == run.size();
    }
    return agree;
  });
}

}  // namespace mirrored::detail
