#include "device/cuda/cuda_pool.hpp"

#include <cstdint>
#include <utility>

namespace mirrored::detail {

CudaPool::CudaPool(int ordinal) {
  const CurrentDevice current(ordinal);
  int supported = 0;
  checkCuda(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, ordinal),
            "cudaDeviceGetAttribute");
  if (supported == 0) checkCuda(cudaErrorNotSupported, "stream-ordered memory pools");

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  checkCuda(cudaMemPoolCreate(&pool_, &properties), "cudaMemPoolCreate");
  // By default every synchronisation would empty the pool.
  std::uint64_t keep = UINT64_MAX;
  succeeded(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep));
}

CudaPool::~CudaPool() {
  freeParked();
  succeeded(cudaMemPoolDestroy(pool_));
}

std::byte* CudaPool::allocate(std::size_t bytes, cudaStream_t stream) {
  void* memory = nullptr;
  if (plainAllocationsLeft_ == 1 || !parked_.empty()) usePool();
  const bool isPlain = plainAllocationsLeft_ > 0;
  if (isPlain) --plainAllocationsLeft_;
  const bool found = isPlain ? allocated(cudaMalloc(&memory, bytes), "cudaMalloc")
                             : allocated(cudaMallocFromPoolAsync(&memory, bytes, pool_, stream),
                                         "cudaMallocFromPoolAsync");
  return found ? static_cast<std::byte*>(memory) : nullptr;
}

void CudaPool::deallocate(std::byte* memory, std::size_t bytes, cudaStream_t stream) {
  if (plainAllocationsLeft_ > 0) return parked_.push_back({memory, bytes, stream});
  checkCuda(cudaFreeAsync(memory, stream), "cudaFreeAsync");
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
  freeParked();
  checkCuda(cudaMemPoolTrimTo(pool_, 0), "cudaMemPoolTrimTo");
}

std::size_t CudaPool::unusedBytes() const {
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

bool CudaPool::shareWith(int ordinal) {
  plainAllocationsLeft_ = 0;  // the access that is granted covers only the pool
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, ordinal},
                                 cudaMemAccessFlagsProtReadWrite};
  return succeeded(cudaMemPoolSetAccess(pool_, &access, 1));
}

}  // namespace mirrored::detail
