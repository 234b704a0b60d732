#include "device/cpu_backend.hpp"

#include <cstdlib>
#include <cstring>

#include "device/batch/graph.hpp"
#include "device/devices.hpp"
#include "device/error_codes.hpp"

namespace mirrored::detail {

void CpuBackend::finish() {
  for (const Lane lane : kLanes) stream(lane).synchronize();
}

std::byte* CpuBackend::allocate(std::size_t bytes, Lane /*lane*/) {
  void* memory = nullptr;
  return posix_memalign(&memory, kAlignment, bytes) == 0 ? static_cast<std::byte*>(memory)
                                                         : nullptr;
}

void CpuBackend::deallocate(std::byte* memory, std::size_t /*bytes*/) { std::free(memory); }

void CpuBackend::copyOn(Stream& /*user*/, Route route, const Copy& copy) {
  copyOnHost(route, {{copy}});
}

void CpuBackend::fillOn(Stream& /*user*/, std::byte* memory, int value, std::size_t bytes) {
  std::memset(memory, value, bytes);
}

void CpuBackend::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane /*lane*/) {
  copyOnHost(route, copies);
}

void CpuBackend::sendInline(const Copy& copy) { copyOnHost(Route::upload, {{copy}}); }

std::unique_ptr<Graph> CpuBackend::makeGraph(const CommandList& /*list*/) {
  throw deviceError(ErrorCode::invalidValue, "LaunchBatch", "the host has no graphs");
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
