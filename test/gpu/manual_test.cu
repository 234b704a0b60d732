// The code that the manual shows, where it calls CUDA.

#include "buffers.hpp"

namespace {

__global__ void triple(int* values) { values[threadIdx.x] *= 3; }

// [allocator]
struct FromCuda : mirrored::Allocator {
  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    void* memory = nullptr;
    return cudaMallocAsync(&memory, bytes, stream) == cudaSuccess ? memory : nullptr;
  }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t stream) noexcept override {
    cudaFreeAsync(memory, stream);
  }
  [[nodiscard]] bool streamOrdered() const override { return true; }
};

void allocateFromCuda(const mirrored::Context& context) {
  context.memoryManager().setAllocator(std::make_shared<FromCuda>());
}
// [allocator]

}  // namespace

BOOST_AUTO_TEST_SUITE(manual)

BOOST_AUTO_TEST_CASE(aBufferIsCopiedAfterItsKernel) {
  // [buffer]
  std::vector<int> values{1, 2, 3};
  mirrored::DeviceBuffer<int> buffer(values);  // allocates exactly values.size(), and uploads
  triple<<<1, 3>>>(buffer.data());
  buffer.copyToHost(values);  // after the kernel
  // [buffer]
  CHECK_VALUES(values, 3, 6, 9);
}

BOOST_AUTO_TEST_CASE(theAllocatorTakesFromCudasOwnPool) {
  const Context context("cuda");
  allocateFromCuda(context);
  const Ints ones(kLarge, 1, context);
  BOOST_CHECK_EQUAL(deviceSum(ones), kLarge);

  cudaMemPool_t pool = nullptr;
  std::uint64_t used = 0;
  cudaDeviceGetDefaultMemPool(&pool, context.cudaOrdinal());
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
  BOOST_CHECK_GE(used, kLarge * sizeof(int));
}

BOOST_AUTO_TEST_SUITE_END()
