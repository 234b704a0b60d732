#include "mirrored/runtime/views.hpp"

#include <cstring>

#include "device/quietly.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kHostViewNames[] = {"hostRead", "hostWrite", "hostReadWrite"};
constexpr const char* kDeviceViewNames[] = {"deviceRead", "deviceWrite", "deviceReadWrite"};

// What a write-only view leaves unwritten keeps its value where the host had it. Emulated devices
// poison the rest, so that relying on it shows.
void fillUnwritten(Mirror& mirror, Range range) {
  mirror.validity().forEach(range, [&](Range run, Holders holders) {
    if (holders.has(kHost)) return;
    if (holders.has(kZeros) || mirror.runtime().kind == DeviceKind::emulated) {
      std::memset(mirror.host().at(run.begin), holders.has(kZeros) ? 0 : kPoison,
                  mirror.bytesOf(run).size());
    }
  });
}

// For an emulated device, whose view's stream is the calling thread. That has waited for all other
// work on this memory, which starts at `data`.
void poisonUnwritten(const Need& need, std::byte* data) {
  const Mirror& mirror = *need.mirror;
  mirror.validity().forEach(need.range, [&](Range run, Holders holders) {
    if (holders.has(need.device)) return;
    std::memset(data + (run.begin - need.range.begin) * mirror.elementSize(), kPoison,
                mirror.bytesOf(run).size());
  });
}

}  // namespace

OpenedView openHostView(Storage& storage, Range range, Access access) {
  if (range.empty()) return {};
  const char* const operation = "host view";
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), kHostViewNames[static_cast<std::size_t>(access)]);
  mirror.views().check(range, access, operation);
  mirror.runtime().batcher().flush();
  readyHost(mirror, lock, range, access, operation);
  if (access == Access::write) {
    fillUnwritten(mirror, range);
    mirror.recordHostWrite(range);
  } else if (access == Access::readWrite) {
    recordWholesaleWrite(mirror, range, Waste::viewedWritable);
  }
  mirror.host().revoke(range, access);
  return {mirror.host().at(range.begin), mirror.views().add({range, access, kHost})};
}

OpenedView openDeviceView(Storage& storage, Range range, Access access, int device,
                          StreamRef stream) {
  const char* const operation = "device view";
  Mirror& mirror = storage.mirror();
  Runtime& runtime = mirror.runtime();
  const Memory memory = runtime.memoryOf(device, operation);
  if (memory == kHost || range.empty()) return openHostView(storage, range, access);

  const Call lock(runtime, kDeviceViewNames[static_cast<std::size_t>(access)]);
  mirror.views().check(range, access, operation);
  std::unique_ptr<Stream> user = runtime.device(memory).backend.userStream(stream, operation);
  const Need need{&mirror, memory, range, access, user.get(), range};
  DeviceAccess opening(operation);
  opening.add(need);
  opening.open();
  runtime.batcher().flush();
  std::byte* const data = opening.data(0);
  if (runtime.kind == DeviceKind::emulated) poisonUnwritten(need, data);
  Hold hold = opening.commitUnfinished(0);
  mirror.devices().noteView(*hold, range);
  return {data, mirror.views().add({range, access, memory, std::move(hold), std::move(user)})};
}

void closeView(Storage& storage, const OpenView* view) noexcept {
  if (view == nullptr) return;
  Mirror& mirror = storage.mirror();
  const Lock lock = mirror.runtime().lockToRelease();
  const auto recordUse = [&] {
    view->allocation->uses().add(view->range, view->access, view->stream->markLastingly());
  };
  if (view->allocation && !quietly(recordUse)) view->allocation->device.waitUntilIdle();
  mirror.views().remove(*view);
}

}  // namespace mirrored::detail
