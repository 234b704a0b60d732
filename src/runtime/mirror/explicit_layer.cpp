#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

[[noreturn]] void throwNotCurrent(const char* operation, Range range, Memory memory) {
  throw AccessConflict(message(operation, nameOf(memory), " was not current over all of ", range,
                               ", so its copy cannot replace the others"));
}

}  // namespace

void Storage::copyToDevice(Range range, int device) {
  const char* const operation = "copyHostToDevice";
  Mirror& mirror = mirrorOf(*this);
  const Memory memory = mirror.runtime.memoryOf(device, operation);
  const Call lock(mirror.runtime, operation);
  mirror.views.check(range, Access::read, operation);
  if (memory == kHost || range.empty()) return;
  // Allocating on the upload lane lets the copy overlap the kernels that are already queued.
  const Hold hold = mirror.reserveOn(memory, {range, range, Lane::upload}, operation);
  mirror.prepareDevice(range, Access::read, memory, operation);
}

void Storage::copyToHost(Range range) {
  const char* const operation = "copyDeviceToHost";
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, operation);
  mirror.views.check(range, Access::read, operation);
  mirror.acquireHost(lock, range, Access::read, operation);
  mirror.waitForHost(lock, range, Access::write);
}

bool Storage::hostValid(Range range) {
  Mirror& mirror = mirrorOf(*this);
  const Lock lock = mirror.runtime.lock();
  return isKnownToHost(mirror.validity(), range);
}

bool Storage::deviceChanged(Range range, int device) {
  Mirror& mirror = mirrorOf(*this);
  const Memory memory = mirror.runtime.memoryOf(device, "deviceChanged");
  const Lock lock = mirror.runtime.lock();
  return hasChanges(mirror.validity(), range, memory);
}

void Storage::releaseDevice(Range range, int device) {
  const char* const operation = "releaseDevice";
  Mirror& mirror = mirrorOf(*this);
  const Memory memory = mirror.runtime.memoryOf(device, operation);
  Call lock(mirror.runtime, operation);
  if (memory == kHost) return;
  mirror.views.checkNoneIn(memory, range, operation);
  mirror.checkWatched(range, operation);
  mirror.release(memory, mirror.withTail(range));
  mirror.waitForHost(lock, range, Access::read);
}

void Storage::markHostChanged(Range range) {
  const char* const operation = "markHostChanged";
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, operation);
  mirror.views.check(range, Access::write, operation);
  // Zeros that the host has yet to make would overwrite the write.
  if (!isCurrent(mirror.validity(), range, host == nullptr ? kZeros : kHost))
    throwNotCurrent(operation, range, kHost);
  const Range early = mirror.writtenUnderUpload(range);
  mirror.unwatch(range);
  mirror.acquireHost(lock, range, Access::readWrite, operation);
  if (early.empty()) return;
  throw AccessConflict(message(operation, "elements ", early, " were written while an upload was ",
                               "still reading them; call copyDeviceToHost() before such a write"));
}

void Storage::markDeviceChanged(Range range, int device, StreamRef stream) {
  const char* const operation = "markDeviceChanged";
  Mirror& mirror = mirrorOf(*this);
  const Memory memory = mirror.runtime.memoryOf(device, operation);
  if (memory == kHost) {
    markHostChanged(range);
    return;
  }
  const Call lock(mirror.runtime, operation);
  mirror.views.check(range, Access::write, operation);
  mirror.noticeWrites(range);
  if (!isCurrent(mirror.validity(), range, memory)) throwNotCurrent(operation, range, memory);
  if (!mirror.movedSinceView.allOf(range,
                                   [=](Range, Holders moved) { return !moved.has(memory); })) {
    throw AccessConflict(
        message(operation, "the memory on ", nameOf(memory),
                " has moved since its last view, so kept pointers into it dangle"));
  }

  const std::unique_ptr<Stream> user =
      mirror.runtime.device(memory).backend.userStream(stream, operation);
  mirror.prepareDevice(range, Access::write, memory, operation);
  mirror.segmentsOn(memory).forEach(range, [&](Range run, const auto& allocation) {
    allocation->uses().orderBefore(*user, run, Access::write);
    allocation->uses().add(run, Access::write, user->markLastingly());
  });
  mirror.commitDeviceWrite(range, memory);
}

}  // namespace mirrored::detail
