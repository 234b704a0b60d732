#include "mirrored/runtime/parcel.hpp"

#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/host_access.hpp"
#include "runtime/mirror/mirror_copies.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kHaloExchange = "halo exchange";

}  // namespace

struct Parcel::State {
  std::shared_ptr<Storage> storage;
  Memory memory;
  Mirror& mirror = storage->mirror();
  Hold onDevice{};
  PendingUses packing{};  // by the indices of the sources

  ~State() {
    packing.waitForAll();
    const Lock lock = mirror.runtime().lockToRelease();
    onDevice = Hold();
  }

  [[nodiscard]] Stream& work() const {
    return mirror.runtime().device(0).backend.stream(Lane::work);
  }
};

bool Parcel::canBeOnDevice(const Context& context) {
  return context.deviceCount() == 1 && !context.runtime().sharesHost();
}

Parcel::Parcel(const Context& context, std::size_t bytes, bool onDevice)
    : state_(new State{Storage::create(context, 1), onDevice ? 0 : kHost}) {
  Mirror& mirror = state_->mirror;
  mirror.storage().setName("(halo)");
  if (onDevice) mirror.devices().exportAllocations();
  assignZeros(mirror.storage(), std::max(bytes, onDevice ? 1 : HostMemory::kLeastPinned),
              kHaloExchange);
  Call lock(mirror.runtime(), kHaloExchange);
  if (onDevice) {
    DeviceAccess access(kHaloExchange);
    access.add({&mirror, 0, {0, mirror.size()}, Access::write});
    access.open();
    state_->onDevice = access.commitUnfinished(0);
    waitUnlocked(lock, {{state_->work().mark()}});
  } else {
    mirror.allocateHost();
    mirror.host().memory().pinNow(mirror.runtime().device(0).backend);
  }
}

Parcel::~Parcel() = default;

std::byte* Parcel::data() const {
  return state_->onDevice ? state_->onDevice->at(0) : state_->mirror.host().at(0);
}

std::size_t Parcel::size() const { return state_->mirror.size(); }

void Parcel::pack(Storage& source, Range range, std::size_t offset) {
  Mirror& mirror = source.mirror();
  const Call lock(mirror.runtime(), kHaloExchange);
  PendingUses& packing = state_->packing;
  copyOut(mirror, range,
          {state_->memory, data() + offset, range.begin, &packing, &mirror.label(),
           state_->onDevice ? nullptr : &state_->mirror.host().memory()},
          mirror.runtime().stats);
  if (!state_->onDevice) return;
  // Copies within a device have no event of their own.
  packing.orderBefore(state_->work(), range, Access::write);
  packing.add(range, Access::write, state_->work().markExactly());
}

bool Parcel::isPacked() const {
  const Lock lock = state_->mirror.runtime().lock();
  return state_->packing.isFreeFor(kEverything, Access::read);
}

void Parcel::waitUntilPacked() {
  Lock lock = state_->mirror.runtime().lock();
  waitForConflicts(lock, state_->packing, kEverything, Access::read);
}

void Parcel::receive(std::size_t bytes) {
  Mirror& mirror = state_->mirror;
  const Range range{0, bytes};
  Call lock(mirror.runtime(), kHaloExchange);
  if (!state_->onDevice) return acquireHost(mirror, lock, range, Access::write, kHaloExchange);
  waitForConflicts(lock, state_->onDevice->uses(), range, Access::write);
  DeviceAccess access(kHaloExchange);
  access.add({&mirror, 0, range, Access::write});
  access.open();
  access.commitUnfinished(0);
}

void Parcel::withDeviceCurrent(const std::function<void()>& call) const {
  state_->mirror.runtime().device(0).backend.callNow(call);
}

Operand Parcel::received(std::size_t bytes) const {
  return {.storage = state_->storage.get(), .range = {0, bytes}, .reach = Reach::whole};
}

}  // namespace mirrored::detail
