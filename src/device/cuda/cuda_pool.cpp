#include "device/cuda/cuda_pool.hpp"

#include <cstdint>
#include <utility>

namespace mirrored::detail {

std::byte* allocatePlain(std::size_t bytes) {
  void* memory = nullptr;
  return allocated(cudaMalloc(&memory, bytes), "cudaMalloc") ? static_cast<std::byte*>(memory)
                                                             : nullptr;
}

CudaPool::CudaPool(const CudaContext& context) : context_(context) {
  const CudaScope scope(context);
  const int ordinal = context.ordinal();
  int supported = 0;
  checkCuda(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, ordinal),
            "cudaDeviceGetAttribute");
  if (supported == 0) return;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  checkCuda(cudaMemPoolCreate(&pool_, &properties), "cudaMemPoolCreate");
  // By default every synchronisation would empty the pool.
  std::uint64_t keep = UINT64_MAX;
  succeeded(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep));
}

CudaPool::~CudaPool() {
  if (pool_ == nullptr) return;
  release(context_, [&] {
    freeParked();
    return cudaMemPoolDestroy(pool_);
  });
}

std::byte* CudaPool::allocate(std::size_t bytes, cudaStream_t stream) {
  if (pool_ == nullptr) return allocatePlain(bytes);
  if (plainAllocationsLeft_ == 1 || !parked_.empty()) usePool();
  if (plainAllocationsLeft_ > 0) {
    --plainAllocationsLeft_;
    return allocatePlain(bytes);
  }
  void* memory = nullptr;
  const bool found =
      allocated(cudaMallocFromPoolAsync(&memory, bytes, pool_, stream), "cudaMallocFromPoolAsync");
  return found ? static_cast<std::byte*>(memory) : nullptr;
}

void CudaPool::deallocate(std::byte* memory, std::size_t bytes, cudaStream_t stream) {
  if (pool_ == nullptr) {
    checkCuda(cudaStreamSynchronize(stream), "waiting for queued work");
    checkCuda(cudaFree(memory), "cudaFree");
  } else if (plainAllocationsLeft_ > 0) {
    parked_.push_back({memory, bytes, stream});
  } else {
    checkCuda(cudaFreeAsync(memory, stream), "cudaFreeAsync");
  }
}

void CudaPool::usePool() {
  plainAllocationsLeft_ = 0;
  for (const Parked& piece : std::exchange(parked_, {}))
    deallocate(piece.memory, piece.bytes, piece.stream);
}

void CudaPool::freeParked() noexcept {
  for (const Parked& piece : std::exchange(parked_, {})) succeeded(cudaFree(piece.memory));
}

void CudaPool::trim() {
  if (pool_ == nullptr) return;
  freeParked();
  checkCuda(cudaMemPoolTrimTo(pool_, 0), "cudaMemPoolTrimTo");
}

std::size_t CudaPool::unusedBytes() const {
  if (pool_ == nullptr) return 0;
  const auto attribute = [&](cudaMemPoolAttr name) {
    std::uint64_t value = 0;
    checkCuda(cudaMemPoolGetAttribute(pool_, name, &value), "cudaMemPoolGetAttribute");
    return value;
  };
  std::size_t bytes =
      attribute(cudaMemPoolAttrReservedMemCurrent) - attribute(cudaMemPoolAttrUsedMemCurrent);
  for (const Parked& piece : parked_) bytes += piece.bytes;
  return bytes;
}

// Pool memory ignores cudaDeviceEnablePeerAccess, and access that a pool grants covers only its
// own.
bool CudaPool::shareWith(CudaPool& reader) {
  plainAllocationsLeft_ = reader.plainAllocationsLeft_ = 0;
  if (pool_ == nullptr) {
    const cudaError_t code = cudaDeviceEnablePeerAccess(context_.ordinal(), 0);
    return succeeded(code) || code == cudaErrorPeerAccessAlreadyEnabled;
  }
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, reader.context_.ordinal()},
                                 cudaMemAccessFlagsProtReadWrite};
  return succeeded(cudaMemPoolSetAccess(pool_, &access, 1));
}

}  // namespace mirrored::detail
