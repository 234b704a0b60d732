// What only two cards, a failing driver or a busy process can show of launch batches.

#include <mirrored/runtime/launch_batch.hpp>
#include <mirrored/runtime/memory_manager.hpp>
#include <mirrored/skeletons/stencil.hpp>

#include "child.hpp"
#include "edges.hpp"
#include "fixtures.hpp"
#include "runtime/runtime.hpp"
#include "support.hpp"

namespace {

using mirrored::DeviceError;
using mirrored::LaunchBatch;

/// Enough for a batch to learn a loop, and then to replay most of it.
constexpr std::size_t kSteps = 200;

/// A stencil that is applied again and again to a vector of which each device has a half.
class HaloLoop {
 public:
  explicit HaloLoop(const Context& context = Context("cuda:all"))
      : in_(expected_, context), out_(expected_.size(), context) {
    in_.distribute(Distribution::weighted({1, 1}));
    out_.distribute(Distribution::weighted({1, 1}));
    run(2);
  }

  void run(std::size_t steps = kSteps) {
    for (std::size_t step = 0; step < steps; ++step) {
      mirrored::stencil(out_, HashWindow{}, in_, 1, mirrored::Edge::wrap());
      in_.swap(out_);
      expected_ = serialStencil(expected_, 1, Rule::wrap);
    }
  }

  void runBatched() {
    const LaunchBatch batch(in_.context());
    run();
  }

  void check() const { CHECK_SAME(in_, expected_); }

 private:
  std::vector<unsigned> expected_ = counting<unsigned>(200);
  MirroredVector<unsigned> in_;
  MirroredVector<unsigned> out_;
};

/// A vector that only one device holds.
Ints onDevice(int device, std::size_t size, int value, const Context& context) {
  Ints v(size, context);
  v.distribute(Distribution::single(device));
  deviceFill(v, value);
  return v;
}

bool hasEarlyEdges() {
  int version = 0;
  BOOST_REQUIRE_EQUAL(cudaDriverGetVersion(&version), cudaSuccess);
  return version >= 12030 && CUDART_VERSION >= 12030;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(batchRules, FakeMachine)

BOOST_AUTO_TEST_CASE(aHaloLoopIsReplayedWithItsCopies) {
  for (const bool hasPools : {true, false}) {
    machine.hasPools = hasPools;
    const Context context("cuda:all");
    HaloLoop loop(context);
    context.resetStats();
    loop.run();
    const Traffic unbatched = takeTraffic(context);
    BOOST_CHECK_EQUAL(unbatched, (Traffic{.across = kSteps * 4 * sizeof(unsigned)}));

    loop.runBatched();
    BOOST_CHECK_EQUAL(takeTraffic(context), unbatched);
    counts = {};
    loop.runBatched();
    BOOST_CHECK_EQUAL(counts.peerReadsByKernels, 4 * kSteps);
    BOOST_CHECK_GT(counts.replayedKernels, 4 * kSteps);
    BOOST_CHECK_LT(counts.singleLaunches + counts.graphLaunches, kSteps / 2);
    BOOST_CHECK_GT(counts.nodeUpdates, 0);
    BOOST_CHECK_LE(counts.nodeUpdates, 3 * kSteps);  // most copies stay as they are
    loop.check();
  }
}

BOOST_AUTO_TEST_CASE(onlyKernelsThatAwaitEarlierWorkStartEarly) {
  for (const int card : {0, 1}) {
    const Context context("cuda:" + std::to_string(card));
    Ints v(100, context);
    counts = {};
    {
      const LaunchBatch batch(context);
      for (int step = 1; step <= 200; ++step) deviceAdd(v, step);
    }
    const bool awaits = fake::kPtxVersions[card] >= 90;
    BOOST_CHECK_GT(counts.graphLaunches, 0);
    BOOST_CHECK_EQUAL(counts.earlyLaunches, awaits ? counts.singleLaunches : 0);
    BOOST_CHECK_EQUAL(counts.earlyEdges > 0, awaits && hasEarlyEdges());
    CHECK_SAME(v, std::vector(100, 200 * 201 / 2));
  }
}

BOOST_AUTO_TEST_CASE(noKernelReadsTheMemoryOfAnAllocatorFromAnotherCard) {
  for (const int device : {0, 1}) {
    const Context context("cuda:all");
    context.memoryManager(device).setAllocator(std::make_shared<PlainMemory>());
    HaloLoop loop(context);
    counts = {};
    machine.peerCopiesWithoutAccess = 0;
    loop.runBatched();
    BOOST_CHECK_EQUAL(counts.peerReadsByKernels, 2 * kSteps);
    BOOST_CHECK_EQUAL(machine.peerCopiesWithoutAccess, 2 * kSteps);
    loop.check();
  }
}

BOOST_AUTO_TEST_CASE(halosCrossThroughTheHostWhereThereIsNoPeerAccess) {
  for (const bool goesOneWay : {false, true}) {
    machine.hasPeerAccess[0] = goesOneWay;
    machine.hasPeerAccess[1] = false;
    HaloLoop loop;
    counts = {};
    loop.runBatched();
    BOOST_CHECK_EQUAL(counts.peerReadsByKernels, goesOneWay ? 2 * kSteps : 0);
    BOOST_CHECK_EQUAL(machine.peerCopiesWithoutAccess, 0);
    loop.check();
  }
}

BOOST_AUTO_TEST_CASE(aLinkIsTriedInABatchAsItIsOutside) {
  machine.dropsPeerCopiesIntoPlainMemory = true;
  const Context context("cuda:all");
  {
    const LaunchBatch batch(context);
    context.memoryManager(0).setAllocator(std::make_shared<PlainMemory>());
  }
  HaloLoop(context).check();
}

BOOST_AUTO_TEST_CASE(anotherCardCanReadAVectorThatTakesOverScratchMemory) {
  constexpr std::size_t kFirstScratchBytes = std::size_t{2} << 20;
  const Context context("cuda:all");
  const LaunchBatch batch(context);
  const void* scratch = nullptr;
  {
    mirrored::detail::Runtime& runtime = context.runtime();
    const auto lock = runtime.lock();
    scratch = runtime.device(0).scratch(1);
    runtime.device(0).scratch(kFirstScratchBytes + 1);
  }
  const Ints v = onDevice(0, kFirstScratchBytes / sizeof(int), 7, context);
  const auto view = v.deviceRead(0);
  BOOST_REQUIRE_EQUAL(view.data(), scratch);
  Ints copy = onDevice(1, v.size(), 0, context);
  deviceCopy(copy, v);
  BOOST_CHECK_GT(counts.peerReadsByKernels, 0);
  CHECK_SAME(copy, std::vector(v.size(), 7));
}

BOOST_AUTO_TEST_CASE(singleLaunchesMakeUpForAGraphThatCannotBeMadeOrUpdated) {
  std::vector calls{"cudaGraphCreate", "cuGraphAddKernelNode", "cudaGraphInstantiate",
                    "cuGraphExecKernelNodeSetParams"};
  if (hasEarlyEdges()) calls.push_back("cuGraphAddDependencies");
  for (const char* const call : calls) {
    BOOST_TEST_CONTEXT(call) {
      const std::size_t before = fake::graphsAlive();
      {
        HaloLoop loop(Context(call == calls.back() ? "cuda:0,0" : "cuda:all"));
        counts = {};
        machine.failsOnce[call] = cudaErrorMemoryAllocation;
        loop.runBatched();
        BOOST_CHECK(machine.failsOnce.empty());
        BOOST_CHECK_GT(counts.graphLaunches, 0);
        BOOST_CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
        loop.check();
      }
      BOOST_CHECK_EQUAL(fake::graphsAlive(), before);
    }
  }
}

BOOST_AUTO_TEST_CASE(aGraphThatCannotBeLaunchedThrowsAndSoDoesReadingItsOutput) {
  const Context context("cuda:all");
  const Ints bystander = onDevice(1, 3, 5, context);
  Ints v(100, context);
  v.distribute(Distribution::weighted({1, 1}));
  const auto addOften = [&] {
    LaunchBatch batch(context);
    for (std::size_t step = 0; step < kSteps; ++step) deviceAdd(v, 1);
    batch.flush();
  };
  machine.failsOnce["cudaGraphLaunch"] = cudaErrorLaunchOutOfResources;
  BOOST_CHECK_EXCEPTION(addOften(), DeviceError, [](const DeviceError& error) {
    return error.code() == cudaErrorLaunchOutOfResources && says("cudaGraphLaunch")(error);
  });
  BOOST_CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
  BOOST_CHECK_THROW(static_cast<void>(v.get(0)), DeviceError);
  BOOST_CHECK_THROW(static_cast<void>(v.get(99)), DeviceError);
  BOOST_CHECK_THROW(deviceSum(v), DeviceError);
  CHECK_VALUES(bystander, 5, 5, 5);

  deviceFill(v, 1);
  addOften();
  BOOST_CHECK_GT(counts.graphLaunches, 0);
  CHECK_SAME(v, std::vector<int>(100, kSteps + 1));
}

BOOST_AUTO_TEST_CASE(aBatchLeavesAnotherThreadsCaptureIntact) {
  const fake::Capture capture(cudaStreamCaptureModeGlobal);
  {
    HaloLoop loop;
    loop.runBatched();
    loop.check();
  }
  BOOST_CHECK_GT(counts.graphLaunches, 0);
  BOOST_CHECK(fake::Capture::isIntact());
}

BOOST_AUTO_TEST_CASE(aBatchKeepsTheCurrentCardOrContext) {
  for (const int current : {0, 1}) {
    BOOST_REQUIRE_EQUAL(cudaSetDevice(current), cudaSuccess);
    {
      HaloLoop loop;
      loop.runBatched();
      BOOST_CHECK_EQUAL(fake::currentCard(), current);
      const fake::OtherContext other(current);
      counts = {};
      loop.runBatched();
      BOOST_CHECK_GT(counts.graphLaunches, 0);
      BOOST_CHECK(other.isCurrent());
      loop.check();
    }
    BOOST_CHECK_EQUAL(fake::currentCard(), current);
  }
}

BOOST_AUTO_TEST_CASE(graphsOutliveTheirBatchAndEndWithTheContext) {
  const std::size_t before = fake::graphsAlive();
  {
    HaloLoop loop;
    loop.runBatched();
    BOOST_CHECK_GT(fake::graphsAlive(), before);
  }
  BOOST_CHECK_EQUAL(fake::graphsAlive(), before);
}

CHILD_CASE(exitWithGraphs) {
  static HaloLoop loop(Context::global());
  loop.runBatched();
  BOOST_CHECK_GT(counts.graphLaunches, 0);
}

BOOST_AUTO_TEST_CASE(aProgramEndsCleanlyWithGraphs) { requirePassed(runChild("exitWithGraphs")); }

// The arguments of these copies never change, so only the launch itself can notice the reset.
CHILD_CASE(resetWithGraphsAndHeldWork) {
  const Context context("cuda:all");
  const Ints sources[] = {onDevice(0, 100, 1, context), onDevice(1, 100, 2, context)};
  Ints targets[] = {sources[0], sources[1]};
  const auto copyTwice = [&] {
    for (const int k : {0, 1, 0, 1}) targets[k] = sources[k];
  };
  LaunchBatch batch(context);
  for (int round = 0; round < 10; ++round) {
    counts = {};
    copyTwice();
    batch.flush();
  }
  BOOST_REQUIRE_EQUAL(counts.replayedKernels, 3);  // the first goes alone
  copyTwice();
  BOOST_REQUIRE_EQUAL(context.runtime().batcher().heldCount(), 3);

  BOOST_REQUIRE_EQUAL(cudaSetDevice(std::getenv("SECOND_CARD") == nullptr ? 0 : 1), cudaSuccess);
  BOOST_REQUIRE_EQUAL(cudaDeviceReset(), cudaSuccess);
  BOOST_CHECK_EXCEPTION(batch.flush(), DeviceError, says("has been reset"));
  HaloLoop afresh;
  afresh.runBatched();
  afresh.check();
}

BOOST_AUTO_TEST_CASE(noGraphIsUsedAfterEitherCardIsReset) {
  for (const char* const variables : {"", "SECOND_CARD=1"})
    requirePassed(runChild("resetWithGraphsAndHeldWork", variables));
}

BOOST_AUTO_TEST_SUITE_END()
