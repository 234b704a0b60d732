#include "mirrored/runtime/explicit_layer.hpp"

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {
namespace {

[[noreturn]] void throwNotCurrent(const char* operation, Range range, Memory memory) {
  throw AccessConflict(message(operation, nameOf(memory), " was not current over all of ", range,
                               ", so its copy cannot replace the others"));
}

}  // namespace

void copyHostToDevice(Storage& storage, Range range, int device) {
  const char* const operation = "copyHostToDevice";
  Mirror& mirror = storage.mirror();
  const Memory memory = mirror.runtime().memoryOf(device, operation);
  const Call lock(mirror.runtime(), operation);
  mirror.views().check(range, Access::read, operation);
  if (memory == kHost) return;
  // Allocating on the upload lane lets the copy overlap the kernels that are already queued.
  DeviceAccess access(operation);
  access.add({.mirror = &mirror,
              .device = memory,
              .range = range,
              .welcome = range,
              .lane = Lane::upload});
  access.open();
}

void copyDeviceToHost(Storage& storage, Range range) {
  const char* const operation = "copyDeviceToHost";
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), operation);
  mirror.views().check(range, Access::read, operation);
  acquireHost(mirror, lock, range, Access::read, operation);
  if (!range.empty()) widenToAll(mirror, Access::read);
  waitForHost(mirror, lock, range, Access::write);
}

bool hostValid(Storage& storage, Range range) {
  const Mirror& mirror = storage.mirror();
  const Lock lock = mirror.runtime().lock();
  return isKnownToHost(mirror.validity(), range);
}

bool deviceChanged(Storage& storage, Range range, int device) {
  const Mirror& mirror = storage.mirror();
  const Memory memory = mirror.runtime().memoryOf(device, "deviceChanged");
  const Lock lock = mirror.runtime().lock();
  return hasChanges(mirror.validity(), range, memory);
}

void releaseDevice(Storage& storage, Range range, int device) {
  const char* const operation = "releaseDevice";
  Mirror& mirror = storage.mirror();
  const Memory memory = mirror.runtime().memoryOf(device, operation);
  Memo::clear(storage);  // which may have packed copies on the device
  Call lock(mirror.runtime(), operation);
  if (memory == kHost || memory == mirror.devices().home()) return;
  mirror.views().checkNoneIn(memory, range, operation);
  mirror.checkKeptPointers(range, operation);
  mirror.release(memory, range.openEndedAt(storage.size));
  waitForHost(mirror, lock, range, Access::read);
}

void markHostChanged(Storage& storage, Range range) {
  const char* const operation = "markHostChanged";
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), operation);
  mirror.views().check(range, Access::write, operation);
  // Zeros that the host has yet to make would overwrite the write.
  if (!isCurrent(mirror.validity(), range, mirror.host().exists() ? kHost : kZeros))
    throwNotCurrent(operation, range, kHost);
  const Range early = mirror.observer().writtenUnderUpload(range);
  mirror.observer().unwatch(range);
  acquireHost(mirror, lock, range, Access::readWrite, operation);
  if (early.empty()) return;
  throw AccessConflict(message(operation, "elements ", early, " were written while an upload was ",
                               "still reading them; call copyDeviceToHost() before such a write"));
}

void markDeviceChanged(Storage& storage, Range range, int device, StreamRef stream) {
  const char* const operation = "markDeviceChanged";
  Mirror& mirror = storage.mirror();
  const Memory memory = mirror.runtime().memoryOf(device, operation);
  if (memory == kHost) return markHostChanged(storage, range);
  const Call lock(mirror.runtime(), operation);
  mirror.views().check(range, Access::write, operation);
  mirror.collectHostWrites(range);
  if (!isCurrent(mirror.validity(), range, memory)) throwNotCurrent(operation, range, memory);
  if (mirror.devices().hasMovedSinceView(memory, range)) {
    throw AccessConflict(
        message(operation, "the memory on ", nameOf(memory),
                " has moved since its last view, so kept pointers into it dangle"));
  }

  // With a need for each allocation, none of them moves from under the user's pointer.
  const std::unique_ptr<Stream> user =
      mirror.runtime().device(memory).backend.userStream(stream, operation);
  DeviceAccess access(operation);
  mirror.devices().forEach(memory, range, [&](Range run, Allocation&) {
    access.add({&mirror, memory, run, Access::write, user.get()});
  });
  access.open();
  const Fence done = user->markLastingly();
  for (std::size_t need = 0; need < access.needCount(); ++need) access.commit(need, done);
}

}  // namespace mirrored::detail
