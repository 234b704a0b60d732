#include <list>
#include <optional>

#include "mirrored/runtime/explicit_layer.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/capacity.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/mirror_copies.hpp"

// One container is assigned to another within each memory that has it. All the memory is found
// first, and the target keeps its old state until every copy on a device is queued.
namespace mirrored::detail {
namespace {

constexpr const char* kCopy = "copy";

/// A copy out of one of the source's allocations. It takes only what the device holds already, and
/// `queueTransfer` orders it, so its access need only reserve.
struct CopyOnDevice {
  Transfer transfer;
  DeviceAccess access{kCopy};
};

/// Adds the copies that `device` can do. It leaves out those for which the target gets no room.
void reserveCopies(Mirror& source, Mirror& target, Memory device, std::list<CopyOnDevice>& copies) {
  std::vector<Range> runs;
  source.devices().forEach(device, {0, source.size()},
                           [&](Range run, Allocation&) { runs.push_back(run); });
  for (const Range run : runs) {
    Transfer transfer{device, device, valuesIn(source.validity(), run, device)};
    if (transfer.ranges.empty()) continue;
    DeviceAccess& access = copies.emplace_back(CopyOnDevice{std::move(transfer)}).access;
    access.add({&source, device, run, Access::read});
    access.add({&target, device, run, Access::write});
    if (!access.tryReserve()) copies.pop_back();
  }
}

/// The host copies what it holds. It first fetches what no device is going to copy.
Transfer prepareCopyOnHost(Mirror& source, const std::list<CopyOnDevice>& copies) {
  const Range contents{0, source.size()};
  Directory copied;
  for (const CopyOnDevice& copy : copies) copied.recordCopy(copy.transfer);
  const auto isZero = [](Holders h) { return h.has(kZeros); };
  for (const Range left : rangesWhere(copied.validity(), contents, isZero)) {
    for (const Range range : rangesWhere(source.validity(), left, std::not_fn(isZero)))
      source.fetch(range, kHost);
  }
  return {kHost, kHost, valuesIn(source.validity(), contents, kHost)};
}

void copyBetweenHostCopies(Mirror& source, Mirror& target, Lock& lock,
                           std::span<const Range> runs) {
  const auto describe = [&] {
    return describeCopies(target.label(), kHost, kHost, Track::caller, runs, target.elementSize());
  };
  InlineStream now;
  traced(target.runtime().tracer(), now, describe,
         [&] { copyIntoHost(target, lock, source.storage().host, runs); });
}

/// Returns false if the lock was released, after which what it has decided may no longer hold.
/// `old` gets the host memory that the target has outgrown.
bool tryAssign(Mirror& source, Mirror& target, Lock& lock, HostMemory& old) {
  const Range contents{0, source.size()};
  source.views().check(contents, Access::read, kCopy);
  target.views().check({0, target.size()}, Access::write, kCopy);
  source.checkKeptPointers(contents, kCopy);
  source.collectHostWrites(contents);

  std::list<CopyOnDevice> copies;
  for (Memory device = 0; device < source.runtime().deviceCount(); ++device)
    reserveCopies(source, target, device, copies);
  const Transfer onHost = prepareCopyOnHost(source, copies);
  const bool needsHost = !onHost.ranges.empty();
  const bool grows = source.size() > target.capacity();
  if (needsHost && waitForHostWithout(copies, source, lock, contents, Access::read)) return false;
  if ((needsHost || grows) && waitForHostWithout(copies, target, lock, contents, Access::write))
    return false;
  std::optional<Room> room;
  if (grows) {
    target.checkKeptPointers({0, target.size()}, kCopy);
    room = target.host().makeRoom(target.runtime(), source.size(), needsHost);
  } else if (needsHost) {
    target.allocateHost();
  }
  // If this fails half way, what only a device had is old or new, and all else is old.
  for (const CopyOnDevice& copy : copies) {
    target.recordOverwrite(copy.transfer);
    queueTransfer(source, target, copy.transfer);
  }

  target.truncate(0);
  if (room) old = target.moveTo(std::move(*room));
  target.grow(source.size());
  target.host().endGrants({}, Access::write);
  for (const CopyOnDevice& copy : copies) target.recordCopy(copy.transfer);
  target.recordCopy(onHost);
  target.observer().poisonStale(contents);
  copies.clear();
  if (needsHost) copyBetweenHostCopies(source, target, lock, onHost.ranges);
  return true;
}

}  // namespace

void assignCopy(Storage& target, Storage& source) {
  Runtime& runtime = target.mirror().runtime();
  const Cause cause(runtime.tracer(), kCopy);
  if (&source.mirror().runtime() != &runtime) {
    copyDeviceToHost(source, {0, source.size});
    std::copy_n(source.host, source.size * source.elementSize,
                assignOnHost(target, source.size, kCopy));
    return;
  }
  HostMemory old;
  Lock lock = runtime.lock();
  while (!tryAssign(source.mirror(), target.mirror(), lock, old)) {
  }
}

}  // namespace mirrored::detail
