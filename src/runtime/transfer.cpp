#include "runtime/transfer.hpp"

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

}  // namespace

void queueCopies(Runtime& runtime, const Place& from, const Place& to,
                 std::span<const Range> ranges, std::size_t elementSize) {
  if (ranges.empty()) return;
  const Route route = routeOf(from.memory, to.memory);
  const std::vector<Copy> copies = copiesOf(from, to, ranges, elementSize);
  const Range hull = ranges.front().hull(ranges.back());

  if (!isDevice(from.memory) && !isDevice(to.memory)) {
    InlineStream now;
    orderAfterUses(now, from, to, hull);
    copyOnHost(route, copies);
    return;
  }

  Backend& backend = runtime.device(isDevice(to.memory) ? to.memory : from.memory).backend;
  const Lane lane = laneOf(route);
  Stream& stream = backend.stream(lane);
  const bool pinned = pinIfWorthwhile(from.host != nullptr ? from.host : to.host, backend, copies);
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

void copyBlock(Runtime& runtime, Memory fromDevice, DeviceBlock& from, Memory toDevice,
               DeviceBlock& to) {
  const Place source{fromDevice, from.data(), 0, &from.uses()};
  const Place target{toDevice, to.data(), 0, &to.uses()};
  const Range all[] = {{0, from.bytes()}};
  if (runtime.device(toDevice).peers.has(fromDevice)) {
    queueCopies(runtime, source, target, all, 1);
    return;
  }
  struct Staging {
    HostMemory memory;
    PendingUses uses;
    ~Staging() { uses.waitForAll(); }
  } staging{HostMemory(from.bytes()), {}};
  const Place stop{kHost, staging.memory.data(), 0, &staging.uses, &staging.memory};
  queueCopies(runtime, source, stop, all, 1);
  queueCopies(runtime, stop, target, all, 1);
}

}  // namespace mirrored::detail
