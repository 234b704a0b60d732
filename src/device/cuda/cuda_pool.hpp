#pragma once

#include <cstddef>
#include <vector>

#include "device/cuda/calls.hpp"

namespace mirrored::detail {

/// A stream-ordered memory pool of our own, which keeps freed memory for reuse. The GPU must be
/// current for each call.
///
/// A pool's first allocation takes as long as a hundred calls of `cudaMalloc`, so those serve a
/// program until it asks for many pieces, or for one after freeing another.
class CudaPool {
 public:
  explicit CudaPool(int ordinal);
  CudaPool(const CudaPool&) = delete;
  CudaPool& operator=(const CudaPool&) = delete;
  ~CudaPool();

  /// Null if the GPU is full.
  std::byte* allocate(std::size_t bytes, cudaStream_t stream);
  void deallocate(std::byte* memory, std::size_t bytes, cudaStream_t stream);
  /// Returns unused memory to the driver.
  void trim();
  [[nodiscard]] std::size_t unusedBytes() const;
  /// Lets another GPU reach the pool's memory, and tells whether that worked.
  bool shareWith(int ordinal);

 private:
  struct Parked {
    std::byte* memory;
    std::size_t bytes;
    cudaStream_t stream;
  };

  void usePool();
  void freeParked() noexcept;

  cudaMemPool_t pool_ = nullptr;
  int plainAllocationsLeft_ = 32;
  std::vector<Parked> parked_;  // freed before the pool is in use, and not yet given back
};

}  // namespace mirrored::detail
