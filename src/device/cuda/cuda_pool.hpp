#pragma once

#include <cstddef>
#include <vector>

#include "device/cuda/cuda_context.hpp"

namespace mirrored::detail {

/// Memory from `cudaMalloc`, or null if the GPU is full. It needs a `CudaScope`.
std::byte* allocatePlain(std::size_t bytes);

/// A stream-ordered memory pool of our own, which keeps freed memory for reuse. Each call needs a
/// `CudaScope`.
///
/// A pool's first allocation takes as long as a hundred calls of `cudaMalloc`, so those serve a
/// program until it asks for many pieces, or for one after freeing another. On a GPU without
/// pools, such as some virtual ones, they serve it always, and a free waits for its stream.
class CudaPool {
 public:
  explicit CudaPool(const CudaContext& context);
  CudaPool(const CudaPool&) = delete;
  CudaPool& operator=(const CudaPool&) = delete;
  ~CudaPool();

  /// Null if the GPU is full.
  std::byte* allocate(std::size_t bytes, cudaStream_t stream);
  void deallocate(std::byte* memory, std::size_t bytes, cudaStream_t stream);

  /// Returns unused memory to the driver.
  void trim();
  [[nodiscard]] std::size_t unusedBytes() const;

  /// Lets the current GPU, that of `reader`, reach the memory that this gives from now on, and
  /// tells whether that worked. All later memory of both is then of one kind, which one probe can
  /// vouch for.
  bool shareWith(CudaPool& reader);

 private:
  struct Parked {
    std::byte* memory;
    std::size_t bytes;
    cudaStream_t stream;
  };

  void usePool();
  void freeParked() noexcept;

  CudaContext context_;
  cudaMemPool_t pool_ = nullptr;  // null if the GPU has no pools
  int plainAllocationsLeft_ = 32;
  std::vector<Parked> parked_;  // freed before the pool is in use, and not yet given back
};

}  // namespace mirrored::detail
