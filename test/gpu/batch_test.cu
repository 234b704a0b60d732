// Launch batches among the user's own CUDA calls, and with the kernels that only a GPU has.

#include <mirrored/algorithms/sort.hpp>
#include <mirrored/runtime/launch_batch.hpp>
#include <mirrored/skeletons/reduce.hpp>
#include <mirrored/skeletons/scan.hpp>
#include <mirrored/skeletons/stencil.hpp>

#include "buffers.hpp"
#include "other_threads_capture.cuh"
#include "runtime/runtime.hpp"
#include "user_stream.cuh"

namespace {

using mirrored::LaunchBatch;
using Floats = MirroredVector<float>;

constexpr unsigned kOneBlock = 256;

__global__ void negate(int* values) { values[threadIdx.x] = -values[threadIdx.x]; }

/// Keeps numbers below 1, and spreads a change in their last bit.
struct Stir {
  MIRRORED_FN float operator()(float x) const {
    const float stretched = 37.3F * x + 0.1F;
    return stretched - floorf(stretched);
  }
};

struct StirNeighbours {
  template <class Window>
  MIRRORED_FN float operator()(const Window& w) const {
    return Stir{}(w[-1] + 2 * w[0] + 3 * w[1]);
  }
};

/// Calls `step` in an open batch until that has made graphs and, if `endsHolding`, holds work.
/// Returns how many calls that took, which depends on how the thread is scheduled.
int warmUp(const Context& context, const std::function<void()>& step, bool endsHolding = true) {
  constexpr int kFewest = 200;
  constexpr int kMost = 20'000;
  const mirrored::detail::Batcher& batcher = context.runtime().batcher();
  const auto isWarm = [&] {
    return batcher.graphs().commandCount() > 0 && (!endsHolding || batcher.heldCount() > 0);
  };
  int steps = 0;
  for (; steps < kFewest || (steps < kMost && !isWarm()); ++steps) step();
  BOOST_CHECK_MESSAGE(isWarm(), "a batch has not learnt a loop of " << steps << " steps");
  return steps;
}

/// Runs a loop on two vectors that the devices share, in a batch and then as often without one.
void checkSameBits(int devices, void (*step)(Floats& values, Floats& spare)) {
  const Context context(specOf(devices));
  const auto shared = [&] {
    Floats v(counting<float>(kShared), context);
    v.distribute(Distribution::weighted(std::vector(static_cast<std::size_t>(devices), 1.0)));
    return v;
  };
  Floats batched[] = {shared(), shared()};
  Floats unbatched[] = {shared(), shared()};
  int steps = 0;
  {
    const LaunchBatch batch(context);
    steps = warmUp(context, [&] { step(batched[0], batched[1]); }, false);
  }
  for (; steps > 0; --steps) step(unbatched[0], unbatched[1]);
  CHECK_SAME(batched[0].hostRead(), unbatched[0].hostRead());
  CHECK_SAME(batched[1].hostRead(), unbatched[1].hostRead());
}

/// A vector of zeros in a context that has no graphs yet, with a batch open.
struct InABatch {
  /// Returns what it has added to each element. The last of that is held.
  int addUntilWarm() {
    return warmUp(context, [this] { deviceAdd(v, 1); });
  }

  void checkAllAre(int expected) const { CHECK_SAME(v, std::vector(kOneBlock, expected)); }

  int devices = Context::global().deviceCount();
  Context context{specOf(devices)};
  Ints v = Ints(kOneBlock, context);
  LaunchBatch batch{context};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(batchesOnGpu)

BOOST_FIXTURE_TEST_CASE(aUsersKernelOnAViewRunsInItsTurn, InABatch) {
  const UserStream other;
  int expected = 0;
  for (cudaStream_t stream : {cudaStream_t{}, other.handle, cudaStream_t{}, other.handle}) {
    expected = -(expected + addUntilWarm());
    const auto view = v.deviceReadWrite(devices - 1, stream);
    delay(stream);
    negate<<<1, kOneBlock, 0, stream>>>(view.data());
  }
  checkAllAre(expected + addUntilWarm());
}

BOOST_FIXTURE_TEST_CASE(aFlushIssuesWritesThroughACapturedPointer, InABatch) {
  DeviceBuffer<int> buffer(kOneBlock, context);
  int* const raw = buffer.data();
  // [captured]
  const auto countInBoth = [raw] MIRRORED_FN(int x, std::size_t i) { return raw[i] = x + 1; };
  for (int k = 0; k < 1000; ++k) mirrored::map(v, countInBoth, v, mirrored::indices(v.size()));
  batch.flush();
  cudaDeviceSynchronize();  // now `raw` has all 1,000 counts
  // [captured]
  std::vector<int> seen(kOneBlock);
  REQUIRE_CUDA(cudaMemcpy(seen.data(), raw, kOneBlock * sizeof(int), cudaMemcpyDeviceToHost));
  CHECK_SAME(seen, std::vector(kOneBlock, 1000));
}

BOOST_FIXTURE_TEST_CASE(eachCallKeepsTheValueThatItCaptured, InABatch) {
  int calls = 0;
  int expected = 0;
  warmUp(context, [&] {
    const int k = ++calls;
    const auto mix = [k] MIRRORED_FN(int x) { return (31 * x + k) % 1'000'003; };
    mirrored::map(v, mix, v);
    expected = mix(expected);
  });
  checkAllAre(expected);
}

BOOST_FIXTURE_TEST_CASE(aLaunchThatCannotSucceedThrowsAtOnceAndLosesNothing, InABatch) {
  const auto launchTooManyThreads = [this] {
    const auto lock = context.runtime().lock();
    mirrored::detail::Device& device = context.runtime().device(0);
    device.backend.launch(
        [&] { mirrored::detail::cuda::queueKernel(device, {1, 4096}, negate, nullptr); });
  };
  int expected = 0;
  for (int round = 0; round < 5; ++round) {
    expected += addUntilWarm();
    BOOST_CHECK_EXCEPTION(launchTooManyThreads(), mirrored::DeviceError, says("kernel launch"));
    REQUIRE_CUDA(cudaGetLastError());
  }
  checkAllAre(expected);
}

BOOST_AUTO_TEST_CASE(graphsAreMadeReplayedAndDestroyedWhileAnotherThreadCaptures) {
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal}) {
    const OtherThreadsCapture capture(mode);
    InABatch own;
    own.checkAllAre(own.addUntilWarm());
  }
}

BOOST_AUTO_TEST_CASE(scansAndReductionsKeepTheirBits) {
  for (const int devices : {1, 3}) {
    checkSameBits(devices, [](Floats& values, Floats& sums) {
      mirrored::inclusiveScan(sums, values);
      mirrored::reduceInto(sums.slice(0, 1), values, 0.F);
      mirrored::map(values, Stir{}, sums);
    });
  }
}

BOOST_AUTO_TEST_CASE(sortsKeepTheirBits) {
  for (const int devices : {1, 3}) {
    checkSameBits(devices, [](Floats& values, Floats& spare) {
      for (int again = 0; again < 4; ++again) {
        mirrored::map(spare, Stir{}, values);
        mirrored::map(values, Stir{}, spare);
      }
      mirrored::sort(values);
    });
  }
}

BOOST_AUTO_TEST_CASE(halosKeepTheirBits) {
  checkSameBits(3, [](Floats& in, Floats& out) {
    mirrored::stencil(out, StirNeighbours{}, in, 1, mirrored::Edge::wrap());
    in.swap(out);
  });
}

BOOST_AUTO_TEST_SUITE_END()
