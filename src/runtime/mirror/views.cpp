#include <cstring>

#include "device/quietly.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kHostViewNames[] = {"hostRead", "hostWrite", "hostReadWrite"};
constexpr const char* kDeviceViewNames[] = {"deviceRead", "deviceWrite", "deviceReadWrite"};

// What a write-only view leaves unwritten keeps its value where the host had it. Emulated devices
// poison the rest, so that relying on it shows.
void fillUnwritten(Mirror& mirror, Range range) {
  mirror.validity().forEach(range, [&](Range run, Holders holders) {
    if (holders.has(kHost)) return;
    if (holders.has(kZeros) || mirror.runtime.kind == DeviceKind::emulated) {
      std::memset(mirror.host + run.begin * mirror.elementSize, holders.has(kZeros) ? 0 : kPoison,
                  run.size() * mirror.elementSize);
    }
  });
}

// The view's stream is the calling thread, which has waited for all other work on this memory.
void poisonUnwritten(Mirror& mirror, const OpenView& view) {
  mirror.validity().forEach(view.range, [&](Range run, Holders holders) {
    if (holders.has(view.memory)) return;
    std::memset(view.allocation->at(run.begin), kPoison, run.size() * mirror.elementSize);
  });
}

}  // namespace

OpenedView Storage::openHostView(Range range, Access access) {
  if (range.empty()) return {};
  const char* const operation = "host view";
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, kHostViewNames[static_cast<std::size_t>(access)]);
  mirror.views.check(range, access, operation);
  mirror.readyHost(lock, range, access, operation);
  if (access == Access::write) fillUnwritten(mirror, range);
  if (access == Access::readWrite) mirror.noteMarking(range, Waste::viewedWritable);
  if (writes(access)) mirror.commitHostWrite(range);
  mirror.revokeHost(range, access);
  return {host + range.begin * mirror.elementSize,
          mirror.views.add({0, range, access, kHost, {}, {}})};
}

OpenedView Storage::openDeviceView(Range range, Access access, int device, StreamRef stream) {
  const char* const operation = "device view";
  Mirror& mirror = mirrorOf(*this);
  const Memory memory = mirror.runtime.memoryOf(device, operation);
  if (memory == kHost || range.empty()) return openHostView(range, access);

  const Call lock(mirror.runtime, kDeviceViewNames[static_cast<std::size_t>(access)]);
  mirror.views.check(range, access, operation);
  OpenView view{0,      range, access,
                memory, {},    mirror.runtime.device(memory).backend.userStream(stream, operation)};
  view.allocation = mirror.reserveOn(memory, {range, range}, operation);
  mirror.prepareDevice(range, access, memory, operation);
  view.allocation->uses().orderBefore(*view.stream, range, access);
  if (mirror.runtime.kind == DeviceKind::emulated) poisonUnwritten(mirror, view);
  if (writes(access)) mirror.commitDeviceWrite(range, memory);
  view.allocation->viewed = true;
  mirror.movedSinceView.update(range, [=](Holders moved) { return moved.without(memory); });
  std::byte* const data = view.allocation->at(range.begin);
  return {data, mirror.views.add(std::move(view))};
}

void Storage::closeView(std::uint64_t id) noexcept {
  if (id == 0) return;
  Mirror& mirror = mirrorOf(*this);
  const Lock lock = mirror.runtime.lockToRelease();
  const OpenView view = mirror.views.remove(id);
  if (!view.allocation) return;
  const bool isOrdered = quietly(
      [&] { view.allocation->uses().add(view.range, view.access, view.stream->markLastingly()); });
  if (!isOrdered) view.allocation->device.waitUntilIdle();
}

}  // namespace mirrored::detail
