#pragma once

#include <cstddef>

struct CUstream_st;

namespace mirrored {

/// A source of device memory to use instead of the library's pool, such as RMM or Umpire; see
/// `MemoryManager::setAllocator`. Its members are called with the device current, and must not use
/// the context. On `cpu` and emulated devices the memory is the host's, and `stream` is null.
class Allocator {
 public:
  /// The context lets go of an allocator when it ends, or at a `setAllocator` that finds it
  /// replaced and unused.
  virtual ~Allocator() = default;

  /// Memory aligned to 256 bytes, for work queued later on `stream`, a `cudaStream_t`. If there is
  /// none, return null or throw a `std::bad_alloc`: the library then evicts and asks again.
  virtual void* allocate(std::size_t bytes, CUstream_st* stream) = 0;
  /// Takes back what `allocate(bytes, ...)` gave.
  virtual void deallocate(void* memory, std::size_t bytes, CUstream_st* stream) noexcept = 0;

  /// Whether `deallocate` lets the work queued on its stream finish before the memory is reused,
  /// as RMM does. If not, the library first waits for that work.
  [[nodiscard]] virtual bool streamOrdered() const { return false; }
};

}  // namespace mirrored
