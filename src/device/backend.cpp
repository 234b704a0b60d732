#include "device/backend.hpp"

#include "device/host_memory.hpp"

namespace mirrored::detail {

HostMemory Backend::allocateHost(std::size_t bytes) { return HostMemory(bytes); }

std::shared_ptr<std::byte> Backend::allocateMapped(std::size_t bytes) {
  const auto memory = std::make_shared<HostMemory>(bytes);
  return {memory, memory->data()};
}

}  // namespace mirrored::detail
