#include "device/cpu_manager.hpp"

#include <cstdlib>
#include <cstring>

namespace mirrored::detail {

std::byte* CpuManager::allocate(std::size_t bytes, Lane /*lane*/) {
  void* memory = nullptr;
  return posix_memalign(&memory, kAlignment, bytes) == 0 ? static_cast<std::byte*>(memory)
                                                         : nullptr;
}

void CpuManager::deallocate(std::byte* memory, std::size_t /*bytes*/) { std::free(memory); }

void CpuManager::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane /*lane*/) {
  copyOnHost(route, copies);
}

void copyOnHost(Route route, std::span<const Copy> copies) {
  for (const Copy& copy : copies) {
    if (route == Route::zero) {
      std::memset(copy.to, 0, copy.bytes);
    } else {
      std::memcpy(copy.to, copy.from, copy.bytes);
    }
  }
}

MemoryManagers openCpuDevice() {
  MemoryManagers managers;
  managers.push_back(std::make_unique<CpuManager>());
  return managers;
}

}  // namespace mirrored::detail
