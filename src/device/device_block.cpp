#include "device/device_block.hpp"

#include "device/message.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/errors.hpp"

namespace mirrored::detail {

DeviceBlock::DeviceBlock(Backend& backend, std::size_t bytes, Lane lane)
    : DeviceBlock(backend, backend.allocate(bytes, lane), bytes, lane) {}

DeviceBlock::DeviceBlock(Backend& backend, std::byte* memory, std::size_t bytes, Lane lane)
    : backend_(backend), data_(memory), bytes_(bytes) {
  if (memory == nullptr) {
    throw OutOfMemory(message("allocate", "no room for ", bytes, " bytes of device memory"));
  }
  // Other streams may touch the memory only once the allocation's turn has come.
  uses_.add(kEverything, Access::write, backend.stream(lane).mark());
}

DeviceBlock::~DeviceBlock() {
  quietly([&] {
    uses_.orderBefore(backend_.stream(Lane::work), kEverything, Access::write);
    backend_.deallocate(data_, bytes_);
  });
}

}  // namespace mirrored::detail
