#pragma once

#include <cstddef>

#include "device/cuda/calls.hpp"

namespace mirrored::detail {

/// A stream-ordered memory pool of our own, which keeps freed memory for reuse. The GPU must be
/// current for each call.
class CudaPool {
 public:
  explicit CudaPool(int ordinal);
  CudaPool(const CudaPool&) = delete;
  CudaPool& operator=(const CudaPool&) = delete;
  ~CudaPool();

  /// Null if the GPU is full.
  std::byte* allocate(std::size_t bytes, cudaStream_t stream);
  /// Returns unused memory to the driver.
  void trim();
  [[nodiscard]] std::size_t unusedBytes() const;
  /// Lets another GPU reach the pool's memory, and tells whether that worked.
  bool shareWith(int ordinal);

 private:
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace mirrored::detail
