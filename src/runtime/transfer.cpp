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

std::vector<Copy> copiesOf(const Place& from, const Place& to, std::span<const Range> ranges,
                           std::size_t elementSize) {
  const auto address = [&](const Place& place, Range range) {
    return place.data == nullptr ? nullptr : place.data + (range.begin - place.first) * elementSize;
  };
  std::vector<Copy> copies;
  copies.reserve(ranges.size());
  for (const Range range : ranges) {
    copies.push_back({address(to, range), address(from, range), range.size() * elementSize});
  }
  return copies;
}

void orderAfterUses(Stream& stream, const Place& from, const Place& to, Range hull) {
  if (from.uses != nullptr) from.uses->orderBefore(stream, hull, Access::read);
  to.uses->orderBefore(stream, hull, Access::write);
}

bool pinIfWorthwhile(HostMemory* host, Backend& backend, std::span<const Copy> copies) {
  if (host == nullptr) return false;
  std::size_t bytes = 0;
  for (const Copy& copy : copies) bytes += copy.bytes;
  host->noteTraffic(backend, bytes, copies.size());
  return host->pinned();
}

// A few bytes travel inside a launch, which needs no event and leaves the host free at once.
bool trySendInline(Backend& backend, const Place& from, const Place& to, Range range,
                   const Copy& copy) {
  if (copy.bytes > kMaxInlineBytes || !from.uses->isFreeFor(range, Access::read)) return false;
  Stream& work = backend.stream(Lane::work);
  to.uses->orderBefore(work, range, Access::write);
  backend.sendInline(copy);
  to.uses->add(range, Access::write, work.mark());
  return true;
}

void queueBatch(Runtime& runtime, const Place& from, const Place& to, std::span<const Range> ranges,
                std::size_t elementSize) {
  if (ranges.empty()) return;
  const Route route = routeOf(from.memory, to.memory);
  const std::vector<Copy> copies = copiesOf(from, to, ranges, elementSize);
  const Range hull = hullOf(ranges);

  if (!isDevice(from.memory) && !isDevice(to.memory)) {
    InlineStream now;
    orderAfterUses(now, from, to, hull);
    copyOnHost(route, copies);
    return;
  }

  Backend& backend = runtime.device(isDevice(to.memory) ? to.memory : from.memory).backend;
  // Checking must see a write that would overtake a longer upload.
  const bool isLoneUpload = route == Route::upload && copies.size() == 1 && !runtime.checking;
  if (isLoneUpload && trySendInline(backend, from, to, hull, copies[0])) return;
  const Lane lane = laneOf(route);
  Stream& stream = backend.stream(lane);
  const bool pinned = pinIfWorthwhile(from.host != nullptr ? from.host : to.host, backend, copies);
  if (route == Route::upload && !pinned && runtime.kind == DeviceKind::cuda) {
    // This thread may be the one to read the values, so a download of them must have landed.
    InlineStream now;
    from.uses->orderBefore(now, hull, Access::read);
  }
  orderAfterUses(stream, from, to, hull);
  if (route == Route::local && from.memory != to.memory) {
    backend.copyFromPeer(runtime.device(from.memory).backend, copies);
  } else {
    backend.copy(route, copies, pinned, lane);
  }

  const bool staysOnDevice = route == Route::zero || from.memory == to.memory;
  const Fence done = staysOnDevice ? stream.mark() : stream.markExactly();
  if (from.uses != nullptr) from.uses->add(ranges, Access::read, done);
  to.uses->add(ranges, Access::write, done);
}

// What kernels are writing chunk by chunk comes back likewise, each chunk as soon as it is done.
void queueDownload(Runtime& runtime, const Place& from, const Place& to,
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

void queueCopies(Runtime& runtime, const Place& from, const Place& to,
                 std::span<const Range> ranges, std::size_t elementSize) {
  const bool downloads = !ranges.empty() && routeOf(from.memory, to.memory) == Route::download;
  (downloads ? queueDownload : queueBatch)(runtime, from, to, ranges, elementSize);
}

void copyBetweenDevices(Runtime& runtime, const Place& source, const Place& target,
                        std::size_t bytes) {
  const Range all[] = {{0, bytes}};
  if (runtime.device(target.memory).peers.has(source.memory)) {
    queueCopies(runtime, source, target, all, 1);
    return;
  }
  struct Staging {
    HostMemory memory;
    PendingUses uses;
    ~Staging() { uses.waitForAll(); }
  } staging{HostMemory(bytes), {}};
  const Place stop{kHost, staging.memory.data(), 0, &staging.uses, &staging.memory};
  queueCopies(runtime, source, stop, all, 1);
  queueCopies(runtime, stop, target, all, 1);
}

void countTransfer(Stats& stats, Memory from, Memory to, std::size_t bytes) {
  TransferCount& counter = from == kHost ? stats.toDevice
                           : to == kHost ? stats.toHost
                                         : stats.betweenDevices;
  ++counter.copies;
  counter.bytes += bytes;
}

}  // namespace mirrored::detail
