#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/skeletons/reduce.hpp>

#include "buffers.hpp"
#include "user_stream.cuh"
#ifdef WITH_MPI
#include "mpi/parcel.hpp"
#endif

namespace {

constexpr unsigned kCount = 1 << 20;
constexpr std::size_t kBytes = kCount * sizeof(int);

__global__ void increment(mirrored::Span<int> values) {
  ++values[blockIdx.x * blockDim.x + threadIdx.x];
}

__global__ void copyAll(int* to, const int* from) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

int sumOf(mirrored::Span<int> values) {
  return mirrored::mapReduce(
      0, mirrored::Plus{}, [values] MIRRORED_FN(std::size_t i) { return values[i]; },
      mirrored::indices(values.size()));
}

/// What an adaptor for RMM or Umpire comes down to.
class CudaAllocator final : public mirrored::Allocator {
 public:
  explicit CudaAllocator(bool async) : async_(async) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    void* memory = nullptr;
    const cudaError_t code =
        async_ ? cudaMallocAsync(&memory, bytes, stream) : cudaMalloc(&memory, bytes);
    if (code != cudaSuccess) throw std::bad_alloc();
    ++live;
    return memory;
  }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t stream) noexcept override {
    live -= (async_ ? cudaFreeAsync(memory, stream) : cudaFree(memory)) == cudaSuccess;
  }
  [[nodiscard]] bool streamOrdered() const override { return async_; }

  int live = 0;

 private:
  bool async_;
};

// Scattered writes, whole copies, and a save followed at once by small uploads of the same values.
void exercise(std::span<int> values, const Context& context) {
  std::ranges::fill(values, 0);
  {
    mirrored::MirroredSpan span(values, context);
    deviceAdd(span, 1);
    for (std::size_t i = 0; i < values.size(); i += 50'000) span[i] += 0;
    deviceAdd(span, 1);
    context.setMemoryLimit(0);
    context.setMemoryLimit(SIZE_MAX);
    for (std::size_t k = 1; k <= 4; ++k) deviceFill(span.slice(values.size() - 100 * k, 1), 2);
    deviceAdd(span.slice(values.size() - 1000, 1000), 0);
    deviceAdd(span, 1);
  }
  BOOST_CHECK_EQUAL(std::ranges::count(values, 3), values.size());
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(memory, Fresh)

BOOST_AUTO_TEST_CASE(bufferCopiesAreOrderedWithPlainLaunches) {
  DeviceBuffer<int> buffer(kCount, context, devices - 1);
  DeviceBuffer<int> copy(kCount);
  buffer.zeroMemory();
  delay(nullptr);
  increment<<<kCount / 256, 256>>>(buffer.span());
  copy.copyFromDevice(buffer);
  delay(nullptr);
  increment<<<kCount / 256, 256>>>(copy.span());
  CHECK_SAME(contentsOf(copy), std::vector<int>(kCount, 2));
}

BOOST_AUTO_TEST_CASE(bufferCopiesOnDifferentStreamsKeepTheirOrder) {
  const UserStream a;
  const UserStream b;
  DeviceBuffer<int> source(std::vector<int>(kCount, 1));
  DeviceBuffer<int> target(kCount);
  delay(a.handle);
  increment<<<kCount / 256, 256, 0, a.handle>>>(source.span());
  target.copyFromDevice(source, a.handle);
  source.zeroMemory(b.handle);
  CHECK_SAME(contentsOf(target), std::vector<int>(kCount, 2));
  CHECK_SAME(contentsOf(source), std::vector<int>(kCount, 0));
}

BOOST_AUTO_TEST_CASE(aSkeletonWaitsForAQueuedBufferCopy) {
  const UserStream own;
  const DeviceBuffer<int> ones(std::vector<int>(1000, 1));
  for (const cudaStream_t stream : {cudaStream_t{}, own.handle, cudaStreamPerThread}) {
    DeviceBuffer<int> table(std::vector<int>(1000, 0));
    delay(stream);
    table.copyFromDevice(ones, stream);
    BOOST_CHECK_EQUAL(sumOf(table.span()), 1000);
  }
}

BOOST_AUTO_TEST_CASE(synchronizeWaitsForAQueuedFill) {
  const UserStream own;
  DeviceBuffer<int> buffer(1000);
  for (const cudaStream_t stream : {cudaStream_t{}, own.handle}) {
    delay(stream);
    buffer.zeroMemory(stream);
    context.synchronize();
    BOOST_CHECK_EQUAL(cudaStreamQuery(stream), cudaSuccess);
  }
}

BOOST_AUTO_TEST_CASE(aBufferOutlivesTheKernelsThatUseIt) {
  const UserStream stream;
  DeviceBuffer<int> result(kCount);
  {
    const DeviceBuffer<int> source(std::vector<int>(kCount, 1));
    delay(stream.handle);
    copyAll<<<kCount / 256, 256, 0, stream.handle>>>(result.data(), source.data());
  }
  const DeviceBuffer<int> successor(std::vector<int>(kCount, 9));
  REQUIRE_CUDA(cudaStreamSynchronize(stream.handle));
  CHECK_SAME(contentsOf(result), std::vector<int>(kCount, 1));
}

BOOST_AUTO_TEST_CASE(cudasOwnAllocatorsCanBeSupplied) {
  for (const bool async : {false, true}) {
    const auto allocator = std::make_shared<CudaAllocator>(async);
    {
      const Context own(specOf(2));
      own.memoryManager(0).setAllocator(allocator);
      own.memoryManager(1).setAllocator(allocator);
      Ints v(kCount, 1, own);
      deviceAdd(v, 1);
      BOOST_CHECK_EQUAL(allocator->live, 2);
      v.distribute(Distribution::single(1));
      BOOST_CHECK_EQUAL(deviceSum(v), 2 * kCount);
    }
    BOOST_CHECK_EQUAL(allocator->live, 0);
  }
}

#ifdef WITH_MPI
BOOST_AUTO_TEST_CASE(halosCanBeExportedWhateverTheAllocator) {
  for (const auto& allocator :
       {std::shared_ptr<CudaAllocator>(), std::make_shared<CudaAllocator>(true)}) {
    const Context own(specOf(1));
    own.memoryManager().setAllocator(allocator);
    for (int i = 0; i < 100; ++i) const DeviceMemory startsThePool(kBytes, own);
    const mirrored::detail::Parcel halo(own, kBytes, true);
    cudaIpcMemHandle_t handle{};
    REQUIRE_CUDA(cudaIpcGetMemHandle(&handle, halo.data()));
  }
}
#endif

BOOST_AUTO_TEST_CASE(aSpanUsesMemoryThatTheUserPinnedAndLeavesItSo) {
  int* allocated = nullptr;
  REQUIRE_CUDA(cudaMallocHost(&allocated, 16 * kBytes));
  exercise({allocated, std::size_t{16} * kCount}, context);
  REQUIRE_CUDA(cudaFreeHost(allocated));

  std::vector<int> values(kCount);
  REQUIRE_CUDA(cudaHostRegister(values.data(), kBytes, cudaHostRegisterDefault));
  exercise(values, context);
  REQUIRE_CUDA(cudaHostUnregister(values.data()));
  REQUIRE_CUDA(cudaGetLastError());
}

BOOST_AUTO_TEST_SUITE_END()

// These make CUDA calls fail on purpose.
BOOST_FIXTURE_TEST_SUITE(refusals, Fresh)

BOOST_AUTO_TEST_CASE(aSpanWorksAcrossTheEdgeOfPinnedMemory) {
  std::vector<int> values(kCount);
  for (const std::size_t first : {0U, 1001U, kCount / 2 + 3}) {
    REQUIRE_CUDA(cudaHostRegister(&values[first], kBytes / 3, cudaHostRegisterDefault));
    exercise(values, context);
    exercise(std::span(values).subspan(first + kCount / 3 + 1), context);  // shares a page with it
    DeviceBuffer<int> buffer(values);
    CHECK_SAME(contentsOf(buffer), values);
    REQUIRE_CUDA(cudaHostUnregister(&values[first]));
    REQUIRE_CUDA(cudaGetLastError());
  }
}

BOOST_AUTO_TEST_CASE(aFullGpuThrowsAndLeavesNoErrorPending) {
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE_CUDA(cudaMemGetInfo(&free, &total));
  const Context own(specOf(1));
  BOOST_CHECK_THROW(DeviceMemory(total, own), OutOfMemory);
  own.memoryManager().setAllocator(std::make_shared<CudaAllocator>(false));
  BOOST_CHECK_THROW(DeviceMemory(total, own), OutOfMemory);
  REQUIRE_CUDA(cudaGetLastError());
  CHECK_SAME(contentsOf(DeviceBuffer<int>(counting(3), own)), counting(3));
}

BOOST_AUTO_TEST_SUITE_END()
