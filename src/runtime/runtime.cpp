#include "runtime/runtime.hpp"

#include "device/error_codes.hpp"
#include "device/link_probe.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/arguments.hpp"

namespace mirrored::detail {

namespace {

const char kThisCopyOfTheLibrary = 0;

void dropLinkIfBroken(const Device& from, Device& to, bool plain = false) {
  if (to.peers.has(from.index) && !linkWorks(from.backend, to.backend, plain))
    to.peers = to.peers.without(from.index);
}

}  // namespace

Runtime::Runtime(Backends backends, bool checking, bool verifying)
    : kind(backends.front()->kind()),
      checking(checking),
      library(&kThisCopyOfTheLibrary),
      backends_(std::move(backends)) {
  for (const auto& backend : backends_)
    devices_.push_back(std::make_unique<Device>(*backend, deviceCount()));
  // Connecting changes where a device's memory comes from, so none is allocated before all links
  // are made. A launch batch may pass any piece on to a container, which other cards then read.
  for (const auto& to : devices_) {
    for (const auto& from : devices_) {
      if (from != to && to->backend.connect(from->backend)) to->peers = to->peers.with(from->index);
    }
  }
  for (const auto& device : devices_) device->open();
  for (const auto& to : devices_) {
    for (const auto& from : devices_) dropLinkIfBroken(*from, *to);
  }
  placeholder_ = makePlaceholder(*this);
  if (verifying && !sharesHost()) verifier_ = std::make_unique<Verifier>();
}

Runtime::~Runtime() {
  if (verifier_) verifier_->printDifferences();
  verifier_.reset();
  placeholder_.reset();
  for (const auto& device : devices_) device->close();
  for (const auto& backend : backends_) {
    for (const Lane lane : kLanes) quietly([&] { backend->stream(lane).synchronize(); });
  }
}

void Runtime::dropLostCopies() {
  for (Memory index = 0; index < deviceCount(); ++index) device(index).dropLostCopies();
  failedFlushes_ = batcher_.failures();
}

bool Runtime::isAlive() const { return std::ranges::all_of(backends_, &Backend::isAlive); }

void Runtime::probeLinksOf(const Device& device, bool plain) {
  for (const auto& other : devices_) {
    if (other->backend.ordinal() == device.backend.ordinal()) continue;
    dropLinkIfBroken(device, *other, plain);
    dropLinkIfBroken(*other, this->device(device.index), plain);
  }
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
  if (&a == &b) return;
  const char* const problem = "the operands belong to different contexts";
  if (a.library != b.library) {
    refuse(operation, problem,
           ", because the process holds two copies of the library, each with "
           "its own Context::global(). That happens when plug-ins each link the static library: "
           "build it with BUILD_SHARED_LIBS=ON, and link them all to that");
  }
  refuse(operation, problem,
         "; make them with the same one, or copy one over with MirroredVector(v, context)");
}

bool waitUnlocked(Lock& lock, std::span<const Fence> fences) {
  if (fences.empty()) return false;
  {
    const Unlocked unlocked(lock);
    for (const Fence& fence : fences) fence.wait();
  }
  if (std::ranges::any_of(fences, &Fence::isLost)) throwLostWork("waiting for queued work");
  return true;
}

bool waitForConflicts(Lock& lock, PendingUses& uses, Range range, Access access) {
  std::vector<Fence> fences;
  uses.collectConflicts(range, access, fences);
  return waitUnlocked(lock, fences);
}

}  // namespace mirrored::detail
