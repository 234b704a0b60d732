#include <thrust/device_vector.h>
#include <mirrored/algorithms.hpp>

#include "user_stream.cuh"

namespace {

using mirrored::MirroredSpan;

constexpr int kOwned = 1 << 20;

__global__ void doubleEach(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

template <class T>
std::vector<T> downloadOn(cudaStream_t stream, const T* memory, std::size_t count) {
  std::vector<T> values(count);
  REQUIRE_CUDA(
      cudaMemcpyAsync(values.data(), memory, count * sizeof(T), cudaMemcpyDefault, stream));
  REQUIRE_CUDA(cudaStreamSynchronize(stream));
  return values;
}

struct Owned : Fresh {
  Owned() {
    REQUIRE_CUDA(cudaMalloc(&memory, kOwned * sizeof(int)));
    REQUIRE_CUDA(cudaMemsetAsync(memory, 0, kOwned * sizeof(int), stream.handle));
  }
  ~Owned() { cudaFree(memory); }

  MirroredSpan<int> span() {
    return MirroredSpan<int>::fromDevice(memory, kOwned, context, devices - 1, stream.handle);
  }

  UserStream stream;
  int* memory = nullptr;
};

/// Aligned to half of its size.
struct TwoInts {
  int first, second;

  MIRRORED_FN TwoInts operator+(const TwoInts& other) const {
    return {first + other.first, second + other.second};
  }
};

void usersKernel(int* values, cudaStream_t stream) {
  doubleEach<<<kOwned / 256, 256, 0, stream>>>(values);
}

std::int64_t sumAroundAKernel(int* pointer, std::size_t count, cudaStream_t stream) {
  // [fromDevice]
  const mirrored::Context& context = mirrored::Context::global();
  auto values = mirrored::MirroredSpan<int>::fromDevice(pointer, count, context, 0, stream);
  mirrored::sort(values);        // in place, after what is on the stream
  usersKernel(pointer, stream);  // sees it sorted
  values.markDeviceChanged(0, stream);
  return mirrored::reduce(values);
  // [fromDevice]
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(usersDeviceMemory, Owned)

BOOST_AUTO_TEST_CASE(theManualsExampleNeedsNoCopy) {
  const std::vector<int> ascending = counting(kOwned);
  thrust::device_vector<int> values(std::vector<int>(ascending.rbegin(), ascending.rend()));
  REQUIRE_CUDA(cudaDeviceSynchronize());
  BOOST_CHECK_EQUAL(sumAroundAKernel(values.data().get(), kOwned, stream.handle),
                    std::int64_t{kOwned} * (kOwned - 1));
  BOOST_CHECK_EQUAL(int{values[7]}, 14);
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_CASE(skeletonsAndTheStreamTakeTurns) {
  MirroredSpan<int> values = span();
  const mirrored::LaunchBatch batch;
  for (int round = 0; round < 10; ++round) {
    deviceAdd(values, 1);
    if (round % 3 == 0) delay(stream.handle);
    usersKernel(memory, stream.handle);
  }
  CHECK_SAME(downloadOn(stream.handle, memory, kOwned), std::vector<int>(kOwned, 2046));
}

BOOST_AUTO_TEST_CASE(theStreamWaitsForASkeletonThatIsHeldUp) {
  MirroredSpan<int> values = span();
  const UserStream other;
  Ints late(kOwned, 5);
  {
    const auto view = late.deviceReadWrite(devices - 1, other.handle);
    delay(other.handle);
  }
  deviceCopy(values, late);
  CHECK_SAME(downloadOn(stream.handle, memory, kOwned), std::vector<int>(kOwned, 5));
}

BOOST_AUTO_TEST_CASE(theWriteBackFollowsTheStream) {
  {
    MirroredSpan<int> values = span();
    std::ranges::fill(values.hostWrite(), 3);
    delay(stream.handle);
    usersKernel(memory, stream.handle);
  }
  CHECK_SAME(downloadOn(stream.handle, memory, kOwned), std::vector<int>(kOwned, 3));
}

BOOST_AUTO_TEST_CASE(resultsFromAnotherDeviceArriveAtOnce) {
  MirroredSpan<int> values = span();
  const Ints ones(kShared, 1);
  mirrored::reduceInto(values.slice(3, 1), ones, 0);
  BOOST_CHECK_EQUAL(downloadOn(stream.handle, memory, 4).back(), kShared);
}

BOOST_AUTO_TEST_CASE(elementsNeedOnlyTheirOwnAlignment) {
  constexpr int kCount = 100'001;
  auto pairs = MirroredSpan<TwoInts>::fromDevice(reinterpret_cast<TwoInts*>(memory + 1), kCount,
                                                 context, 0, stream.handle);
  std::ranges::fill(pairs.hostWrite(), TwoInts{1, 2});
  mirrored::inclusiveScan(pairs, pairs);
  mirrored::map(pairs, std::plus<>{}, pairs, pairs);
  for (std::size_t i = 0; i < kCount; i += 5000) pairs.ref(i).first = -1;
  pairs.copyHostToDevice();
  std::vector<int> expected(2 * kCount + 2);
  for (int i = 0; i < kCount; ++i) {
    expected[1 + 2 * i] = i % 5000 == 0 ? -1 : 2 * (i + 1);
    expected[2 + 2 * i] = 4 * (i + 1);
  }
  CHECK_SAME(downloadOn(stream.handle, memory, expected.size()), expected);
}

BOOST_AUTO_TEST_CASE(otherKindsOfMemoryAreRefused) {
  const auto refuses = [](int* data, const Context& where, const char* why) {
    BOOST_CHECK_EXCEPTION(static_cast<void>(MirroredSpan<int>::fromDevice(data, 1, where)),
                          std::invalid_argument, says(why));
  };
  int* other = nullptr;
  REQUIRE_CUDA(cudaMallocHost(&other, 4));
  refuses(other, context, "host pointer");
  REQUIRE_CUDA(cudaFreeHost(other));
  REQUIRE_CUDA(cudaMallocManaged(&other, 4));
  refuses(other, context, "managed");
  REQUIRE_CUDA(cudaFree(other));
  refuses(memory, Context("cpu"), "the context is cpu");
  REQUIRE_CUDA(cudaGetLastError());
}

BOOST_AUTO_TEST_CASE(aCapturingStreamIsRefusedAndLeftIntact) {
  MirroredSpan<int> values = span();
  deviceAdd(values, 1);
  REQUIRE_CUDA(cudaStreamBeginCapture(stream.handle, cudaStreamCaptureModeGlobal));
  BOOST_CHECK_EXCEPTION(deviceAdd(values, 1), std::invalid_argument, says("capturing"));
  cudaGraph_t graph = nullptr;
  REQUIRE_CUDA(cudaStreamEndCapture(stream.handle, &graph));
  REQUIRE_CUDA(cudaGraphDestroy(graph));
  BOOST_CHECK_EQUAL(deviceSum(values), kOwned);
}

BOOST_AUTO_TEST_SUITE_END()
