#include "device/cpu_backend.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "device/batch/graph.hpp"
#include "device/devices.hpp"
#include "device/error_codes.hpp"

namespace mirrored::detail {

// The kernel reads a byte for us, and so a GPU's address gives an error and not a crash.
void CpuBackend::checkIsOwn(std::span<const std::byte> memory, const char* operation) {
  std::byte first{};
  const iovec to{&first, 1};
  const iovec from{const_cast<std::byte*>(memory.data()), 1};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT) {
    refuse(operation, "the context is cpu, which cannot read ", from.iov_base,
           "; for a GPU's memory, use a Context of that GPU");
  }
}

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

void CpuBackend::shift(const Copy& copy, std::byte* /*scratch*/) {
  std::memmove(copy.to, copy.from, copy.bytes);
}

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
