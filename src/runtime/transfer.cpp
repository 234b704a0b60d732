#include "runtime/transfer.hpp"

#include "coherence/range_list.hpp"
#include "device/cpu_backend.hpp"

namespace mirrored::detail {
namespace {

Route routeOf(Memory from, Memory to) {
  if (from == kZeros) return Route::zero;
  if (isDevice(from) == isDevice(to)) return Route::local;
  return isDevice(to) ? Route::upload : Route::download;
}

Lane laneOf(Route route) {
  if (route == Route::upload) return Lane::upload;
  return route == Route::download ? Lane::download : Lane::work;
}

std::vector<Copy> copiesOf(const Endpoint& from, const Endpoint& to, std::span<const Range> ranges,
                           std::size_t elementSize) {
  const auto address = [&](const Endpoint& place, Range range) {
    return place.data == nullptr ? nullptr : place.data + (range.begin - place.first) * elementSize;
  };
  std::vector<Copy> copies;
  copies.reserve(ranges.size());
  for (const Range range : ranges) {
    copies.push_back({address(to, range), address(from, range), range.size() * elementSize});
  }
  return copies;
}

bool pinIfWorthwhile(HostMemory* host, Backend& backend, std::span<const Copy> copies) {
  if (host == nullptr) return false;
  std::size_t bytes = 0;
  for (const Copy& copy : copies) bytes += copy.bytes;
  host->noteTraffic(backend, bytes, copies.size());
  return host->pinned();
}

/// Copies between two places, which are queued together.
struct Batch {
  Runtime& runtime;
  const Endpoint& from;
  const Endpoint& to;
  std::span<const Range> ranges;
  std::size_t elementSize;

  Route route = routeOf(from.memory, to.memory);
  std::vector<Copy> copies = copiesOf(from, to, ranges, elementSize);
  Range hull = hullOf(ranges);

  /// Orders `stream` after the work that conflicts, and calls `queue`.
  template <std::invocable Queue>
  void run(Stream& stream, Track track, const Queue& queue) const {
    if (from.uses != nullptr) from.uses->orderBefore(stream, hull, Access::read);
    to.uses->orderBefore(stream, hull.shifted(to.shift), Access::write);
    const auto describe = [&] {
      return describeCopies(*to.label, from.memory, to.memory, track, ranges, elementSize);
    };
    queueOrDrain(runtime, stream, describe, queue);
    for (const Range range : ranges) to.uses->noteOverwritten(range.shifted(to.shift));
  }
};

// A few bytes travel inside a launch, which needs no event and leaves the host free at once.
bool trySendInline(const Batch& batch, Backend& backend) {
  // Checking must see a write that would overtake a longer upload.
  if (batch.route != Route::upload || batch.copies.size() != 1 || batch.runtime.checking ||
      batch.copies[0].bytes > kMaxInlineBytes ||
      !batch.from.uses->isFreeFor(batch.hull, Access::read)) {
    return false;
  }
  Stream& work = backend.stream(Lane::work);
  batch.run(work, Track::work, [&] { backend.sendInline(batch.copies[0]); });
  batch.to.uses->add(batch.hull.shifted(batch.to.shift), Access::write, work.mark());
  return true;
}

void queueBatch(Runtime& runtime, const Endpoint& from, const Endpoint& to,
                std::span<const Range> ranges, std::size_t elementSize) {
  if (ranges.empty()) return;
  const Batch batch{runtime, from, to, ranges, elementSize};
  const Route route = batch.route;
  InlineStream now;
  if (!isDevice(from.memory) && !isDevice(to.memory)) {
    return batch.run(now, Track::caller, [&] { copyOnHost(route, batch.copies); });
  }

  Backend& backend = runtime.device(isDevice(to.memory) ? to.memory : from.memory).backend;
  if (trySendInline(batch, backend)) return;
  const Lane lane = laneOf(route);
  Stream& stream = backend.stream(lane);
  const bool pinned =
      pinIfWorthwhile(from.host != nullptr ? from.host : to.host, backend, batch.copies);
  if (route == Route::upload && !pinned && runtime.kind == DeviceKind::cuda) {
    // This thread may be the one to read the values, so a download of them must have landed.
    from.uses->orderBefore(now, batch.hull, Access::read);
  }
  batch.run(stream, static_cast<Track>(lane), [&] {
    if (route == Route::local && from.memory != to.memory) {
      backend.copyFromPeer(runtime.device(from.memory).backend, batch.copies);
    } else {
      backend.copy(route, batch.copies, pinned, lane);
    }
  });

  const bool staysOnDevice = route == Route::zero || from.memory == to.memory;
  const Fence done = staysOnDevice ? stream.mark() : stream.markExactly();
  if (from.uses != nullptr) from.uses->add(ranges, Access::read, done);
  to.shift == 0 ? to.uses->add(ranges, Access::write, done)
                : to.uses->add(batch.hull.shifted(to.shift), Access::write, done);
}

// What kernels are writing chunk by chunk comes back likewise, each chunk as soon as it is done.
void queueDownload(Runtime& runtime, const Endpoint& from, const Endpoint& to,
                   std::span<const Range> ranges, std::size_t elementSize) {
  constexpr std::size_t kMinPieceBytes = std::size_t{1} << 20;
  Range rest = hullOf(ranges);
  for (const std::size_t end : from.uses->endsOfWrites(rest)) {
    if ((end - rest.begin) * elementSize < kMinPieceBytes) continue;
    queueBatch(runtime, from, to, partsWithin(ranges, {rest.begin, end}), elementSize);
    rest.begin = end;
  }
  queueBatch(runtime, from, to, partsWithin(ranges, rest), elementSize);
}

}  // namespace

void queueCopies(Runtime& runtime, const Endpoint& from, const Endpoint& to,
                 std::span<const Range> ranges, std::size_t elementSize) {
  const bool downloads = !ranges.empty() && routeOf(from.memory, to.memory) == Route::download;
  (downloads ? queueDownload : queueBatch)(runtime, from, to, ranges, elementSize);
}

void queueShift(Runtime& runtime, const Endpoint& place, Range range, std::size_t offset,
                std::size_t elementSize) {
  const Endpoint to = place.shiftedBy(offset);
  const Batch batch{runtime, place, to, {&range, 1}, elementSize};
  Device& device = runtime.device(place.memory);
  std::byte* const scratch =
      runtime.kind == DeviceKind::cuda ? device.scratch(kShiftScratchBytes) : nullptr;
  batch.run(device.work, Track::work, [&] { device.backend.shift(batch.copies.front(), scratch); });
  const Fence done = device.work.mark();
  place.uses->add(range, Access::read, done);
  place.uses->add(range.shifted(offset), Access::write, done);
}

void copyBetweenDevices(Runtime& runtime, const Endpoint& source, const Endpoint& target,
                        std::size_t bytes, Stats& counters) {
  const Range all[] = {{target.first, target.first + bytes}};
  if (runtime.device(target.memory).peers.has(source.memory)) {
    queueCopies(runtime, source, target, all, 1);
    countTransfer(counters, source.memory, target.memory, bytes);
    return;
  }
  struct Staging {
    HostMemory memory;
    PendingUses uses;
    ~Staging() { uses.waitForAll(); }
  } staging{runtime.allocateHost(bytes), {}};
  const Endpoint stop{kHost,         staging.memory.data(), target.first,
                      &staging.uses, target.label,          &staging.memory};
  queueCopies(runtime, source, stop, all, 1);
  countTransfer(counters, source.memory, kHost, bytes);
  queueCopies(runtime, stop, target, all, 1);
  countTransfer(counters, kHost, target.memory, bytes);
}

Activity describeCopies(const Label& label, Memory from, Memory to, Track track,
                        std::span<const Range> ranges, std::size_t elementSize) {
  LabelledRange labelled{label, hullOf(ranges)};
  for (const Range range : ranges) labelled.bytes += range.size() * elementSize;
  return {Activity::kindOf(from, to), from, to, track, {std::move(labelled)}, ranges.size()};
}

void countTransfer(Stats& stats, Memory from, Memory to, std::size_t bytes) {
  TransferCount& counter = from == kHost ? stats.toDevice
                           : to == kHost ? stats.toHost
                                         : stats.betweenDevices;
  ++counter.copies;
  counter.bytes += bytes;
}

}  // namespace mirrored::detail
