#include "device/cpu_backend.hpp"

#include <cstdlib>
#include <cstring>

namespace mirrored::detail {

std::byte* CpuBackend::allocate(std::size_t bytes, Lane /*lane*/) {
  void* memory = nullptr;
  return posix_memalign(&memory, kAlignment, bytes) == 0 ? static_cast<std::byte*>(memory)
                                                         : nullptr;
}

void CpuBackend::deallocate(std::byte* memory, std::size_t /*bytes*/) { std::free(memory); }

void CpuBackend::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane /*lane*/) {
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

Backends openCpuDevice() {
  Backends backends;
  backends.push_back(std::make_unique<CpuBackend>());
  return backends;
}

}  // namespace mirrored::detail
