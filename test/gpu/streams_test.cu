#include <atomic>
#include <mirrored/skeletons/reduce.hpp>
#include <thread>

#include "user_stream.cuh"

namespace {

constexpr int kLength = 1 << 20;

__global__ void addOne(int* values) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

__global__ void addTo(unsigned long long* sum, const int* values) {
  atomicAdd(sum, static_cast<unsigned long long>(values[blockIdx.x * blockDim.x + threadIdx.x]));
}

void waitUntilOpen(void* gate) { static_cast<std::atomic<bool>*>(gate)->wait(false); }

boost::test_tools::assertion_result withTwoCards(boost::unit_test::test_unit_id /*unit*/) {
  int cards = 0;
  return cudaGetDeviceCount(&cards) == cudaSuccess && cards > 1;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(streams, Fresh)

BOOST_AUTO_TEST_CASE(aPlainLaunchIsOrderedWithSkeletons) {
  Ints v(kLength);
  for (int round = 0; round < 50; ++round) {
    deviceAdd(v, 1);
    const auto view = v.deviceReadWrite(round % devices);
    addOne<<<kLength / 256, 256>>>(view.data());
  }
  BOOST_CHECK_EQUAL(deviceSum(v), 100 * kLength);
  BOOST_CHECK_EQUAL(takeTraffic().down, 0);
}

BOOST_AUTO_TEST_CASE(nonBlockingStreamsAreOrderedThroughViews) {
  const UserStream a;
  const UserStream b;
  Ints v(kLength);
  for (int k = 0; k < 200; ++k) {
    std::ranges::fill(v.hostWrite(), k);
    MirroredVector<unsigned long long> sum(1);
    {
      const auto view = v.deviceReadWrite(0, a.handle);
      addOne<<<kLength / 256, 256, 0, a.handle>>>(view.data());
    }
    {
      const auto in = v.deviceRead(devices - 1, b.handle);
      const auto out = sum.deviceReadWrite(devices - 1, b.handle);
      addTo<<<kLength / 256, 256, 0, b.handle>>>(out.data(), in.data());
    }
    BOOST_REQUIRE_EQUAL(sum[0], (k + 1) * kLength);
  }
}

BOOST_AUTO_TEST_CASE(anInputMayGoWhileItsUploadIsHeldUp) {
  for (const bool destroy : {false, true}) {
    const UserStream held;
    Ints v(kLength);
    Ints sum(1);
    for (int round = 0; round < 5; ++round) {  // enough traffic for the host's copy to be pinned
      std::ranges::fill(v.hostWrite(), 2);
      mirrored::reduceInto(sum, v, 0, mirrored::Plus{});
    }
    std::atomic<bool> gate = false;
    const std::jthread opener([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      gate = true;
      gate.notify_all();
    });
    {
      const auto view = v.deviceRead(0, held.handle);
      BOOST_CHECK_EQUAL(cudaLaunchHostFunc(held.handle, waitUntilOpen, &gate), cudaSuccess);
    }
    std::ranges::fill(v.hostWrite(), 1);
    mirrored::reduceInto(sum, v, 0, mirrored::Plus{});
    if (destroy) {
      v = Ints();
    } else {
      std::ranges::fill(v.hostWrite(), 9);
    }
    BOOST_CHECK_EQUAL(sum[0], kLength);
  }
}

BOOST_AUTO_TEST_CASE(aKeptDevicePointerCanBeDeclared) {
  Ints v(256, 1);
  auto view = v.deviceReadWrite();
  int* const kept = view.data();
  view.close();
  BOOST_CHECK_EQUAL(v[0], 1);
  addOne<<<1, 256>>>(kept);
  v.markDeviceChanged();
  BOOST_CHECK_EQUAL(v[0], 2);
}

BOOST_AUTO_TEST_CASE(aCapturingStreamIsRefused) {
  const UserStream stream;
  const Ints v{1, 2, 3};
  BOOST_REQUIRE_EQUAL(cudaStreamBeginCapture(stream.handle, cudaStreamCaptureModeRelaxed),
                      cudaSuccess);
  BOOST_CHECK_EXCEPTION(static_cast<void>(v.deviceRead(0, stream.handle)), std::invalid_argument,
                        says("captur"));
  cudaGraph_t graph = nullptr;
  BOOST_CHECK_EQUAL(cudaStreamEndCapture(stream.handle, &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}

// With one card this could not fail. The tests on the fake runtime have two.
BOOST_AUTO_TEST_CASE(unwindingFreesOnTheRightDeviceAndKeepsTheCurrentOne,
                     *boost::unit_test::precondition(withTwoCards)) {
  const Context all("cuda:all");
  const int last = all.deviceCount() - 1;
  const auto fail = [&] {
    const Ints v(kLength, 1, all);
    const auto view = v.deviceRead(last);
    throw std::runtime_error("unwinding");
  };
  BOOST_CHECK_THROW(fail(), std::runtime_error);
  int current = -1;
  BOOST_CHECK_EQUAL(cudaGetDevice(&current), cudaSuccess);
  BOOST_CHECK_EQUAL(current, 0);
  BOOST_CHECK_EQUAL(all.allocatedBytes(last), 0);
}

BOOST_AUTO_TEST_CASE(runningOutOfMemoryLeavesNoErrorPending) {
  Ints v{1, 2, 3};
  BOOST_CHECK_THROW(v.reserve(std::size_t{1} << 48), std::length_error);
  Ints terabyte(std::size_t{1} << 38);
  BOOST_CHECK_THROW(static_cast<void>(terabyte.deviceWrite()), mirrored::OutOfMemory);
  BOOST_CHECK_EQUAL(deviceSum(v), 6);
  BOOST_CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
}

BOOST_AUTO_TEST_SUITE_END()
