#include "mirrored/runtime/memory_manager.hpp"

#include <utility>

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/runtime.hpp"

namespace mirrored {

using namespace detail;

MemoryManager Context::memoryManager(int device) const { return MemoryManager(*this, device); }

MemoryManager::MemoryManager(const Context& context, int device)
    : context_(context), device_(device) {
  context.runtime().checkedDevice(device, "MemoryManager");
}

DeviceMemory MemoryManager::allocate(std::size_t bytes, std::size_t padToMultiple) const {
  return DeviceMemory(bytes, padToMultiple, context_, device_);
}

void MemoryManager::free(void* released) const {
  if (released == nullptr) return;
  Lock lock = context_.runtime().lock();
  const auto buffer = context_.runtime().device(device_).released.extract(released);
  lock.unlock();  // the buffer's destructor takes it
  if (buffer.empty()) {
    refuse("free", released, " was not released on ", nameOf(device_), ", or is freed already");
  }
}

void MemoryManager::copyHostToDevice(DeviceMemory& target, std::span<const std::byte> source,
                                     StreamRef stream) const {
  checkServes(target, "copyHostToDevice");
  checkSameBytes("copyHostToDevice", source.size(), target.size());
  target.copyFromHost(source.data(), source.size(), 0, stream);
}

DeviceMemory MemoryManager::copyHostToDevice(std::span<const std::byte> source,
                                             StreamRef stream) const {
  DeviceMemory target = allocate(source.size());
  copyHostToDevice(target, source, stream);
  return target;
}

void MemoryManager::copyDeviceToHost(std::span<std::byte> target, const DeviceMemory& source,
                                     StreamRef stream) const {
  checkServes(source, "copyDeviceToHost");
  checkSameBytes("copyDeviceToHost", source.size(), target.size());
  source.copyToHost(target.data(), target.size(), 0, stream);
}

std::vector<std::byte> MemoryManager::copyDeviceToHost(const DeviceMemory& source,
                                                       StreamRef stream) const {
  std::vector<std::byte> target(source.size());
  copyDeviceToHost(target, source, stream);
  return target;
}

void MemoryManager::copyDeviceToDevice(DeviceMemory& target, const DeviceMemory& source,
                                       StreamRef stream) const {
  checkServes(target, "copyDeviceToDevice");
  target.copyFromDevice(source, stream);
}

DeviceMemory MemoryManager::copyDeviceToDevice(const DeviceMemory& source, StreamRef stream) const {
  DeviceMemory target = allocate(source.size(), std::max<std::size_t>(source.allocatedBytes(), 1));
  copyDeviceToDevice(target, source, stream);
  return target;
}

void MemoryManager::setAllocator(std::shared_ptr<Allocator> allocator) const {
  // With a count of its own, which the user's handles and other devices do not add to.
  const auto owner = std::make_shared<std::shared_ptr<Allocator>>(std::move(allocator));
  std::vector<std::shared_ptr<Allocator>> unused;  // destroyed once the lock is released
  const Lock lock = context_.runtime().lock();
  Device& device = context_.runtime().device(device_);
  device.backend.reclaim();
  unused.swap(device.retiredAllocators);
  unused.push_back(std::exchange(device.backend.allocator, {owner, owner->get()}));
  std::ranges::copy_if(unused, std::back_inserter(device.retiredAllocators),
                       [](const auto& old) { return old.use_count() > 1; });
  context_.runtime().probeLinksOf(device);
}

void MemoryManager::checkServes(const DeviceMemory& memory, const char* operation) const {
  checkSameContext(operation, context_.runtime(), memory.context().runtime());
  if (memory.device() != device_) {
    refuse(operation, "the memory is on ", nameOf(memory.device()), ", but this manager serves ",
           nameOf(device_));
  }
}

}  // namespace mirrored
