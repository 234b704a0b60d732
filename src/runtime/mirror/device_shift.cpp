#include "runtime/mirror/device_shift.hpp"

#include "runtime/mirror/device_access.hpp"

namespace mirrored::detail {
namespace {

/// The parts of sorted `runs` for which `device` has no room.
std::vector<Range> withoutRoom(Mirror& mirror, Memory device, std::span<const Range> runs) {
  std::vector<Range> gaps;
  for (Range rest : runs) {
    mirror.devices().forEach(device, rest, [&](Range run, Allocation&) {
      if (run.begin != rest.begin) gaps.push_back({rest.begin, run.begin});
      rest.begin = run.end;
    });
    if (!rest.empty()) gaps.push_back(rest);
  }
  return gaps;
}

}  // namespace

DeviceShift::DeviceShift(Mirror& mirror, Memory device, const Splice& splice, const char* operation)
    : mirror_(mirror), device_(device), splice_(splice) {
  // Zeros past the end would not survive a failure.
  if (splice.movesUp()) mirror.giveUp(device, {splice.oldSize, splice.newSize()});
  holdAffected();
  reserveTargets(operation);
  held_ = heldBy(mirror.validity(), splice.affected(), device);
  if (held_.empty() || held_.back().end <= splice.removed.end) return;
  hull_ = hullOf(held_);
  inPlace_.reset(findRoomInPlace());
  if (!inPlace_) allocateSpare();
}

// A move in place has no way back if another device then fails, so no other may hold any of the
// tail.
Allocation* DeviceShift::findRoomInPlace() const {
  const std::size_t distance = splice_.movesUp() ? splice_.offset() : 0 - splice_.offset();
  const Range moved = hull_.intersect(splice_.tail());
  const auto isAlone = [&](Range, Holders all) { return all.devices().without(device_).empty(); };
  const bool suits = distance != 0 && distance * mirror_.elementSize() <= kMostShiftBytes &&
                     mirror_.elementSize() % kShiftUnit == 0 && held_.back().contains(moved) &&
                     mirror_.validity().allOf(splice_.tail(), isAlone);
  return suits ? mirror_.devices().find(device_, moved.hull(moved.shifted(splice_.offset())))
               : nullptr;
}

// The new holds come first, so that nothing is left without one.
void DeviceShift::holdAffected() {
  std::vector<Hold> holds;
  const Range used{splice_.removed.begin, std::max(splice_.oldSize, splice_.newSize())};
  mirror_.devices().forEach(
      device_, used, [&](Range, Allocation& allocation) { holds.emplace_back(&allocation); });
  holds_ = std::move(holds);
}

// Room that adjoins an allocation welcomes that, so that repeated shifts do not leave many small
// ones.
void DeviceShift::reserveTargets(const char* operation) {
  std::vector<Range> targets = heldBy(mirror_.validity(), splice_.tail(), device_);
  for (Range& run : targets) run = run.shifted(splice_.offset());
  for (const Range gap : withoutRoom(mirror_, device_, targets)) {
    const Range welcome =
        splice_.movesUp() ? Range{gap.begin - 1, gap.end} : Range{gap.begin, gap.end + 1};
    DeviceAccess access(operation);
    access.add({.mirror = &mirror_, .device = device_, .range = gap, .welcome = welcome});
    if (!access.tryReserve()) mirror_.giveUp(device_, gap.countedFrom(splice_.offset()));
    holdAffected();
  }
}

// Nothing is evicted for it under a limit. A small spare goes beyond that, as working memory does.
void DeviceShift::allocateSpare() {
  constexpr std::size_t kSmallBytes = std::size_t{256} << 10;
  constexpr std::size_t kMostChunks = 256;
  const std::size_t least =
      std::max(ceilDiv(kSmallBytes, mirror_.elementSize()), hull_.size() / kMostChunks);
  Device& home = mirror_.runtime().device(device_);
  AllocationRef spare;
  for (Range range = hull_; !spare; range.end = range.begin + range.size() / 2) {
    spare = range.size() <= least ? Allocation::makeBeyondLimit(mirror_, home, range)
                                  : Allocation::tryMake(mirror_, home, range, Lane::work, false);
  }
  spare_.reset(spare.get());
}

// Each chunk lands only where earlier chunks, or it itself, came from.
void DeviceShift::run() {
  if (inPlace_) {
    return queueShift(mirror_.runtime(), inPlace_->endpoint(), hull_.intersect(splice_.tail()),
                      splice_.offset(), mirror_.elementSize());
  }
  if (!spare_) return;
  const std::size_t length = spare_->range.size();
  const std::size_t chunks = ceilDiv(hull_.size(), length);
  for (std::size_t k = 0; k < chunks; ++k) {
    const std::size_t begin = hull_.begin + (splice_.movesUp() ? chunks - 1 - k : k) * length;
    moveChunk({begin, std::min(begin + length, hull_.end)});
  }
}

void DeviceShift::moveChunk(Range chunk) {
  const auto copy = [&](const Endpoint& from, const Endpoint& to, Range range) {
    queueCopies(mirror_.runtime(), from, to, partsWithin(held_, range), mirror_.elementSize());
  };
  Endpoint spare = spare_->endpoint();
  spare.first = chunk.begin;
  mirror_.devices().forEach(device_, chunk, [&](Range run, Allocation& allocation) {
    copy(allocation.endpoint(), spare, run);
  });
  const std::size_t offset = splice_.offset();
  const Range target = chunk.intersect(splice_.tail()).shifted(offset);
  mirror_.devices().forEach(device_, target, [&](Range run, Allocation& allocation) {
    hasOverwritten_ = true;
    copy(spare, allocation.endpoint().shiftedBy(offset), run.countedFrom(offset));
  });
}

bool DeviceShift::undo() {
  if (!hasOverwritten_) return true;
  if (canBeUndone()) {
    mirror_.devices().adopt(*spare_);
    return true;
  }
  mirror_.recordOverwrite({device_, device_, held_});
  return heldBy(mirror_.validity(), hull_, device_).empty();
}

}  // namespace mirrored::detail
