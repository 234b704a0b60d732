#include "runtime/mirror/device_copies.hpp"

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

void forgetEvictions(const Mirror& mirror) {
  for (Memory device = 0; device < mirror.runtime().deviceCount(); ++device)
    mirror.runtime().device(device).evicted.erase(&mirror);
}

}  // namespace

DeviceCopies::AllocationMap& DeviceCopies::mapOf(Memory device) {
  const auto count = static_cast<std::size_t>(owner_.runtime().deviceCount());
  if (!wereUsed()) allocations_ = std::make_unique<AllocationMap[]>(count);
  return allocations_[static_cast<std::size_t>(device)];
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

void DeviceCopies::makeHome(Memory device, std::span<std::byte> memory, StreamRef stream) {
  adopt(*Allocation::makeHome(owner_, owner_.runtime().device(device), memory, stream));
  home_ = static_cast<std::int8_t>(device);
}

// Whether `needed` is in several allocations, beside which there is no room for all of it.
bool DeviceCopies::displacesChunks(const Device& device, Range needed) const {
  std::size_t chunks = 0;
  forEach(device.index, needed, [&](Range, const Allocation&) { ++chunks; });
  return chunks > 1 && owner_.bytesOf(needed).size() > device.freeBytes();
}

Hold DeviceCopies::tryReserve(Memory device, const Reservation& reservation) {
  if (Allocation* const found = find(device, reservation.needed)) return Hold(found);
  Device& target = owner_.runtime().device(device);
  if (owner_.bytesOf(reservation.needed).size() > target.ceiling()) return {};

  const auto evicted = target.evicted.find(&owner_);
  const bool endsChunks = evicted != target.evicted.end() && !reservation.welcome.empty();
  if (endsChunks && evicted->second.suitsChunks() && displacesChunks(target, reservation.needed))
    evicted->second.needsOnePiece = true;
  const AllocationRef allocation =
      tryAllocate(owner_, target, mapOf(device), reservation, areExported_);
  if (!allocation) return {};
  if (!reservation.welcome.empty() && !(endsChunks && evicted->second.needsOnePiece))
    target.evicted.erase(&owner_);
  return moveInto(allocation);
}

Hold DeviceCopies::tryMakeSuccessor(Memory device) {
  const auto [run, present] = on(device).runAt(0);
  if (present->viewed || areExported_ || device == home_) return {};
  const AllocationRef next = Allocation::tryMake(owner_, present->device, run, Lane::work, false);
  if (next) next->regrowths = present->regrowths;
  return Hold(next.get());
}

bool DeviceCopies::evictSlack(Memory device) {
  Allocation* const last = find(device, {owner_.size(), owner_.size() + 1});
  if (last == nullptr || !last->mayBeEvicted()) return false;
  last->evict();
  return true;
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
  for (Memory device = 0; device < owner_.runtime().deviceCount(); ++device)
    free(device, kEverything);
  forgetEvictions(owner_);
  forgetEvictions(other.owner_);
  allocations_ = std::exchange(other.allocations_, {});
  for (Memory device = 0; device < owner_.runtime().deviceCount(); ++device)
    forEach(device, kEverything, [&](Range, Allocation& allocation) { allocation.passTo(owner_); });
}

void DeviceCopies::clear() {
  forgetEvictions(owner_);
  allocations_.reset();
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
