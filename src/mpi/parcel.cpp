#include "parcel.hpp"

#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/host_access.hpp"
#include "runtime/mirror/mirror_copies.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kHaloExchange = "halo exchange";

/// Records that MPI is about to write `bytes` on the context's device.
Hold openForMpi(Mirror& mirror, Range bytes) {
  DeviceAccess access(kHaloExchange);
  access.add({&mirror, 0, bytes, Access::write});
  access.open();
  return access.commitUnfinished(0);
}

}  // namespace

bool Parcel::canBeOnDevice(const Context& context) {
  return context.deviceCount() == 1 && !context.runtime().sharesHost();
}

Parcel::Parcel(const Context& context, std::size_t bytes, bool onDevice)
    : storage_(Storage::create(context, 1)) {
  storage_->setName("(halo)");
  assignZeros(*storage_, std::max(bytes, onDevice ? 1 : HostMemory::kLeastPinned), kHaloExchange);
  Mirror& mirror = storage_->mirror();
  Call lock(runtime(), kHaloExchange);
  if (onDevice) {
    mirror.devices().exportAllocations();
    Hold hold = openForMpi(mirror, {0, size()});
    waitUnlocked(lock, {{work().mark()}});
    onDevice_ = std::move(hold);
  } else {
    mirror.allocateHost();
    mirror.host().memory().pinNow(runtime().device(0).backend);
  }
}

Parcel::~Parcel() {
  packing_.waitForAll();
  const Lock lock = runtime().lockToRelease();
  onDevice_.reset();
}

Runtime& Parcel::runtime() const { return storage_->mirror().runtime(); }

Stream& Parcel::work() const { return runtime().device(0).work; }

std::byte* Parcel::data() const { return onDevice_ ? onDevice_->at(0) : storage_->host; }

std::size_t Parcel::size() const { return storage_->size; }

void Parcel::pack(Storage& source, Range range, std::size_t offset) {
  const Call lock(runtime(), kHaloExchange);
  const Endpoint place{onDevice_ ? 0 : kHost,
                       data() + offset,
                       range.begin,
                       &packing_,
                       &source.mirror().label(),
                       onDevice_ ? nullptr : &storage_->mirror().host().memory()};
  copyOut(source.mirror(), range, place, runtime().stats);
  if (!onDevice_) return;
  runtime().batcher().flush();
  // Copies within a device have no event of their own.
  packing_.orderBefore(work(), range, Access::write);
  packing_.add(range, Access::write, work().markExactly());
}

bool Parcel::isPacked() {
  const Lock lock = runtime().lock();
  return packing_.isFreeFor(kEverything, Access::read);
}

void Parcel::waitUntilPacked() {
  Lock lock = runtime().lock();
  waitForConflicts(lock, packing_, kEverything, Access::read);
}

void Parcel::receive(Range bytes) {
  Mirror& mirror = storage_->mirror();
  Call lock(runtime(), kHaloExchange);
  if (!onDevice_) return acquireHost(mirror, lock, bytes, Access::write, kHaloExchange);
  waitForConflicts(lock, onDevice_->uses(), bytes, Access::write);
  openForMpi(mirror, bytes);
}

void Parcel::withDeviceCurrent(const std::function<void()>& call) const {
  runtime().device(0).backend.callNow(call);
}

}  // namespace mirrored::detail
