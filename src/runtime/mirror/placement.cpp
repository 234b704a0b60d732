#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

// Adding a halo regrows an allocation once or twice. One that goes on growing gets slack, so that
// appending or a sliding window does not copy everything each time.
constexpr int kRegrowthsBeforeSlack = 2;

std::vector<Range> heldBy(const Validity& validity, Range range, Memory device) {
  return rangesWhere(validity, range, [=](Holders holders) { return holders.has(device); });
}

Range withOverlappedSegments(const Segments& segments, Range range) {
  Range wide = range;
  for (const std::size_t end : {range.begin, range.end - 1}) {
    const auto [run, allocation] = segments.runAt(end);
    if (allocation) wide = wide.hull(run);
  }
  return wide;
}

Range withSlack(const Segments& segments, Range range, std::size_t capacity) {
  Range wide = range;
  segments.forEach(range, [&](Range, const auto& old) {
    if (!old || old->regrowths < kRegrowthsBeforeSlack) return;
    const std::size_t slack = old->range.size() / 2;
    if (range.begin < old->range.begin) wide.begin = range.begin - std::min(range.begin, slack);
    if (range.end > old->range.end) wide.end = std::min(capacity, range.end + slack);
  });
  return wide;
}

}  // namespace

Segments& Mirror::segmentsOn(Memory device) {
  if (segments_.empty()) segments_.resize(static_cast<std::size_t>(runtime.deviceCount()));
  return segments_[static_cast<std::size_t>(device)];
}

std::shared_ptr<Allocation> Mirror::allocationFor(Memory device, Range range) {
  const auto [run, allocation] = segmentsOn(device).runAt(range.begin);
  return run.contains(range) ? allocation : nullptr;
}

// Empty if taking in more would move what an open view is writing.
Range Mirror::roomyRange(Memory device, Range welcome) {
  if (welcome.empty()) return {};
  const Segments& segments = segmentsOn(device);
  const Range wide = withOverlappedSegments(segments, withSlack(segments, welcome, capacity));
  return views.conflictWith(wide, Access::read) ? Range{} : wide;
}

// A reading view keeps its old allocation, which stays right for as long as the view is open.
Hold Mirror::moveInto(std::shared_ptr<Allocation> allocation) {
  const Memory device = allocation->device.index;
  Segments& segments = segmentsOn(device);
  segments.forEach(allocation->range, [&](Range run, const auto& old) {
    if (!old) return;
    if (old->viewed) movedSinceView.update(run, [=](Holders moved) { return moved.with(device); });
    queueCopies(runtime, endpointOf(*old), endpointOf(*allocation), heldBy(validity(), run, device),
                elementSize);
    allocation->regrowths = std::max(allocation->regrowths, old->regrowths + 1);
  });
  segments.assign(allocation->range, allocation);
  return Hold(std::move(allocation));
}

Hold Mirror::tryReserve(Memory device, const Reservation& reservation) {
  if (auto found = allocationFor(device, reservation.needed)) return Hold(std::move(found));

  Device& home = runtime.device(device);
  if (reservation.needed.size() * elementSize > home.ceiling()) return {};
  const auto allocate = [&](Range range) {
    return Allocation::tryMake(*this, home, range, reservation.lane);
  };
  const Range roomy = roomyRange(device, reservation.welcome);
  auto allocation = roomy.size() > reservation.needed.size() ? allocate(roomy) : nullptr;
  if (!allocation) allocation = allocate(reservation.needed);
  while (!allocation && home.evictOne()) allocation = allocate(reservation.needed);
  return allocation ? moveInto(std::move(allocation)) : Hold();
}

Hold Mirror::reserveOn(Memory device, const Reservation& reservation, const char* operation) {
  if (Hold hold = tryReserve(device, reservation)) return hold;
  runtime.device(device).throwNoRoom(reservation.needed.size() * elementSize, operation);
}

void Mirror::evict(Allocation& allocation) {
  const Memory device = allocation.device.index;
  std::vector<Range> runs;
  segmentsOn(device).forEach(allocation.range, [&](Range run, const auto& candidate) {
    if (candidate.get() == &allocation) runs.push_back(run);
  });
  const Cause cause(runtime.tracer(), Cause::eviction);
  for (const Range run : runs) {
    if (waste) {
      for (const Range held : heldBy(validity(), run, device)) waste->noteEvicted(held, device);
    }
    release(device, run);
  }
}

void Mirror::release(Memory device, Range range) {
  save(range, device);
  commitDrop(validity(), range, device);
  Segments& segments = segmentsOn(device);
  std::vector<Range> inside;
  segments.forEach(range, [&](Range run, const auto& allocation) {
    if (!allocation || segments.runAt(run.begin).first != run) return;
    inside.push_back(run);
    if (allocation->viewed)
      movedSinceView.update(run, [=](Holders moved) { return moved.with(device); });
  });
  for (const Range run : inside) segments.assign(run, nullptr);
}

void Mirror::trimDevices() {
  for (Memory device = 0; device < std::ssize(segments_); ++device) {
    const auto [run, allocation] = segmentsOn(device).runAt(size);
    if (allocation && run.begin < size) {
      const Range kept{run.begin, size};
      if (auto fitted = Allocation::tryMake(*this, runtime.device(device), kept, Lane::work)) {
        moveInto(std::move(fitted));
      }
    }
    release(device, {size, kEverything.end});
  }
}

}  // namespace mirrored::detail
