#include "device/device_block.hpp"

#include "device/message.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/errors.hpp"

namespace mirrored::detail {

DeviceBlock::DeviceBlock(MemoryManager& manager, std::size_t bytes, Lane lane)
    : DeviceBlock(manager, manager.allocate(bytes, lane), bytes, lane) {}

DeviceBlock::DeviceBlock(MemoryManager& manager, std::byte* memory, std::size_t bytes, Lane lane)
    : manager_(manager), data_(memory), bytes_(bytes) {
  if (memory == nullptr) {
    throw OutOfMemory(message("allocate", "no room for ", bytes, " bytes of device memory"));
  }
  // Other streams may touch the memory only once the allocation's turn has come.
  uses_.add(kEverything, Access::write, manager.stream(lane).mark());
}

DeviceBlock::~DeviceBlock() {
  quietly([&] {
    uses_.orderBefore(manager_.stream(Lane::work), kEverything, Access::write);
    manager_.deallocate(data_, bytes_);
  });
}

}  // namespace mirrored::detail
