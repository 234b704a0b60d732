#include "device/cuda/cuda_pool.hpp"

#include <cstdint>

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

CudaPool::~CudaPool() { succeeded(cudaMemPoolDestroy(pool_)); }

std::byte* CudaPool::allocate(std::size_t bytes, cudaStream_t stream) {
  void* memory = nullptr;
  const cudaError_t code = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream);
  return allocated(code, "cudaMallocFromPoolAsync") ? static_cast<std::byte*>(memory) : nullptr;
}

void CudaPool::trim() { checkCuda(cudaMemPoolTrimTo(pool_, 0), "cudaMemPoolTrimTo"); }

std::size_t CudaPool::unusedBytes() const {
  const auto attribute = [&](cudaMemPoolAttr name) {
    std::uint64_t value = 0;
    checkCuda(cudaMemPoolGetAttribute(pool_, name, &value), "cudaMemPoolGetAttribute");
    return value;
  };
  return attribute(cudaMemPoolAttrReservedMemCurrent) - attribute(cudaMemPoolAttrUsedMemCurrent);
}

bool CudaPool::shareWith(int ordinal) {
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, ordinal},
                                 cudaMemAccessFlagsProtReadWrite};
  return succeeded(cudaMemPoolSetAccess(pool_, &access, 1));
}

}  // namespace mirrored::detail
