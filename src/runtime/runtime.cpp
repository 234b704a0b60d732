#include "runtime/runtime.hpp"

#include "device/link_probe.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/arguments.hpp"

namespace mirrored::detail {

Runtime::Runtime(Backends backends, bool checking)
    : kind(backends.front()->kind()), checking(checking), backends_(std::move(backends)) {
  for (const auto& backend : backends_) devices_.emplace_back(*backend, deviceCount());
  for (Device& to : devices_) {
    for (const Device& from : devices_) {
      if (&from != &to && linkWorks(from.backend, to.backend)) to.peers = to.peers.with(from.index);
    }
  }
  placeholder_ = makePlaceholder(*this);
}

Runtime::~Runtime() {
  placeholder_.reset();
  for (Device& device : devices_) device.close();
  for (const auto& backend : backends_) {
    for (const Lane lane : kLanes) quietly([&] { backend->stream(lane).synchronize(); });
  }
  tracer_.reset();
}

Device& Runtime::checkedDevice(int device, const char* operation) {
  checkDeviceIndex(operation, device, deviceCount());
  return this->device(device);
}

Memory Runtime::memoryOf(int device, const char* operation) const {
  checkDeviceIndex(operation, device, deviceCount());
  return sharesHost() ? kHost : device;
}

void throwCapturedContainer() {
  refuse("skeleton",
         "a function that runs on a device cannot capture or use a container; pass "
         "whole(v) as an input");
}

void checkSameContext(const char* operation, const Runtime& a, const Runtime& b) {
  if (&a != &b) refuse(operation, "the operands belong to different contexts");
}

bool waitUnlocked(Lock& lock, std::span<const Fence> fences) {
  if (fences.empty()) return false;
  struct Relock {
    Lock& lock;
    ~Relock() { lock.lock(); }
  };
  lock.unlock();
  const Relock relock{lock};
  for (const Fence& fence : fences) fence.wait();
  return true;
}

bool waitForConflicts(Lock& lock, PendingUses& uses, Range range, Access access) {
  std::vector<Fence> fences;
  uses.collectConflicts(range, access, fences);
  return waitUnlocked(lock, fences);
}

}  // namespace mirrored::detail
