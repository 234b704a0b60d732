// What only two cards, an odd machine or a busy process can show of the CUDA back end.

#include <sys/mman.h>

#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/containers/texture_array.hpp>
#include <thread>

#include "buffers.hpp"
#include "child.hpp"
#include "fixtures.hpp"
#include "support.hpp"

namespace {

constexpr std::size_t kPinnedLength = std::size_t{5} << 20;

/// Uploads, scattered writes, kernels, copies both ways between devices and downloads. Returns the
/// bytes that went directly from one device to another.
std::size_t workEveryWay(const Context& context) {
  std::vector<int> expected = counting(kShared);
  Ints v(expected, context);
  for (int round = 0; round < 40; ++round) {  // enough allocations for a pool to take over
    for (std::size_t i = 0; i < v.size(); i += 20'000) ++v[i], ++expected[i];
    Ints copy(v.size(), context);
    v.distribute(Distribution::single(round % context.deviceCount()));
    deviceCopy(copy, v);
    deviceCopy(v, copy);
  }
  BOOST_CHECK_EQUAL(deviceSum(v),
                    std::accumulate(expected.begin(), expected.end(), std::int64_t{}));
  CHECK_SAME(v, expected);
  BOOST_CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
  return takeTraffic(context).across;
}

std::unique_ptr<Ints> pinnedVector(const Context& context) {
  auto v = std::make_unique<Ints>(kPinnedLength, 1, context);
  BOOST_REQUIRE_EQUAL(deviceSum(*v), kPinnedLength);
  BOOST_REQUIRE(fake::isRegistered(std::as_const(*v).data()));
  return v;
}

bool isMapped(const void* pages) { return msync(const_cast<void*>(pages), 1, MS_ASYNC) == 0; }

/// A user's kernel on a stream of its own, which runs only if the whole card is awaited.
std::shared_ptr<bool> launchLateKernel(const void* memory) {
  auto hasRun = std::make_shared<bool>(false);
  cudaStream_t stream = nullptr;
  BOOST_REQUIRE_EQUAL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  BOOST_REQUIRE_EQUAL(fake::launch(stream, {memory}, [hasRun] { *hasRun = true; }), cudaSuccess);
  return hasRun;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cudaRules, FakeMachine)

BOOST_AUTO_TEST_CASE(twoCardsCopyDirectlyBetweenTheirPools) {
  BOOST_CHECK_GT(workEveryWay(Context("cuda:all")), 0);
  BOOST_CHECK_EQUAL(machine.peerCopiesWithoutAccess, 0);
}

BOOST_AUTO_TEST_CASE(aLinkThatDropsCopiesIntoPoolsIsNotUsed) {
  machine.dropsPeerCopiesIntoPools = true;
  BOOST_CHECK_EQUAL(workEveryWay(Context("cuda:all")), 0);
  for (const int card : {0, 1}) {
    machine.hasPeerAccess[card] = true;
    machine.hasPeerAccess[1 - card] = false;
    BOOST_CHECK_EQUAL(workEveryWay(Context("cuda:all")), 0);
  }
}

BOOST_AUTO_TEST_CASE(aLinkThatGoesOneWayIsUsedThatWay) {
  const std::size_t bothWays = workEveryWay(Context("cuda:all"));
  machine.hasPeerAccess[1] = false;
  const std::size_t oneWay = workEveryWay(Context("cuda:all"));
  BOOST_CHECK(0 < oneWay && oneWay < bothWays);
  BOOST_CHECK_EQUAL(machine.peerCopiesWithoutAccess, 0);
}

BOOST_AUTO_TEST_CASE(linksAreTriedAgainForTheMemoryOfAnAllocator) {
  machine.dropsPeerCopiesIntoPlainMemory = true;
  const Context context("cuda:all");
  BOOST_CHECK_GT(workEveryWay(context), 0);
  for (const int device : {0, 1})
    context.memoryManager(device).setAllocator(std::make_shared<PlainMemory>());
  BOOST_CHECK_EQUAL(workEveryWay(context), 0);
}

BOOST_AUTO_TEST_CASE(linksAreTriedAgainForTheUsersOwnMemory) {
  machine.dropsPeerCopiesIntoPlainMemory = true;
  const Context context("cuda:all");
  void* memory = nullptr;
  BOOST_REQUIRE_EQUAL(cudaMalloc(&memory, kShared * sizeof(int)), cudaSuccess);
  {
    auto own = mirrored::MirroredSpan<int>::fromDevice(static_cast<int*>(memory), kShared, context);
    Ints far(kShared, context);
    far.distribute(Distribution::single(1));
    deviceFill(far, 3);
    deviceCopy(own, far);
    BOOST_CHECK_EQUAL(deviceSum(own), 3 * kShared);
  }
  BOOST_CHECK_EQUAL(cudaFree(memory), cudaSuccess);
}

BOOST_AUTO_TEST_CASE(cardsWithoutPoolsWork) {
  const std::size_t before = fake::bytesInUse(1);
  machine.hasPools = false;
  for (int again = 0; again < 2; ++again) BOOST_CHECK_GT(workEveryWay(Context("cuda:all")), 0);
  BOOST_CHECK_EQUAL(machine.peerCopiesWithoutAccess, 0);
  BOOST_CHECK_EQUAL(fake::bytesInUse(1), before);
}

BOOST_AUTO_TEST_CASE(unwindingFreesOnTheRightCardAndKeepsTheCurrentOne) {
  for (const int current : {0, 1}) {
    BOOST_REQUIRE_EQUAL(cudaSetDevice(current), cudaSuccess);
    const Context context("cuda:all");
    const int other = 1 - current;
    context.synchronize();
    const std::size_t before = fake::bytesInUse(other);
    const auto fail = [&] {
      const Ints v(kShared, 1, context);
      const auto view = v.deviceRead(other);
      BOOST_CHECK_EQUAL(fake::cardOf(view.data()), other);
      throw std::runtime_error("unwinding");
    };
    BOOST_CHECK_THROW(fail(), std::runtime_error);
    BOOST_CHECK_EQUAL(fake::currentCard(), current);
    context.synchronize();
    BOOST_CHECK_EQUAL(fake::bytesInUse(other), before);
  }
}

CHILD_CASE(workOnTheSecondCard) {
  std::jthread([] { workEveryWay(Context::global()); }).join();
  const mirrored::TextureArray texture(MirroredVector<float>(4, 1.F));
  BOOST_CHECK_EQUAL(texture(3), 1);
  pinnedVector(Context::global()).reset();
  BOOST_CHECK(!fake::hasContext(0));
  BOOST_CHECK_EQUAL(fake::currentCard(), -1);
}

BOOST_AUTO_TEST_CASE(noContextIsStartedOnACardThatIsNotUsed) {
  requirePassed(runChild("workOnTheSecondCard", "MIRRORED_DEVICES=cuda:1"));
}

BOOST_AUTO_TEST_CASE(aViewChecksItsStreamOnAnOldDriver) {
  const Ints v(10, 1, Context("cuda:all"));
  cudaStream_t ofFirstCard = nullptr;
  BOOST_REQUIRE_EQUAL(cudaStreamCreateWithFlags(&ofFirstCard, cudaStreamNonBlocking), cudaSuccess);
  BOOST_CHECK_EQUAL(v.deviceRead(0, ofFirstCard).size(), 10);
  BOOST_CHECK_EXCEPTION(static_cast<void>(v.deviceRead(1, ofFirstCard)), std::invalid_argument,
                        says("the stream belongs to GPU 0, the memory to GPU 1"));
  BOOST_CHECK_EQUAL(fake::currentCard(), 0);
}

BOOST_AUTO_TEST_CASE(everythingWorksWhileAnotherThreadCaptures) {
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal}) {
    const fake::Capture capture(mode);
    {
      const Context context("cuda:all");
      workEveryWay(context);
      const void* const pages = std::to_address(pinnedVector(context)->cbegin());
      BOOST_CHECK(!fake::isRegistered(pages));
      const DeviceBuffer<float> buffer(counting<float>(4), context);
      mirrored::TextureArray<float> texture({.width = 4}, context, 1);
      texture.assign(buffer);
      BOOST_CHECK_EQUAL(texture(3), 3);
    }
    BOOST_CHECK(fake::Capture::isIntact());
  }
}

BOOST_AUTO_TEST_CASE(aBufferWaitsForUnknownKernelsDuringACapture) {
  auto buffer = std::make_unique<DeviceBuffer<int>>(100, Context("cuda:all"));
  const Context context = buffer->context();
  const auto hasRun = launchLateKernel(buffer->data());
  const fake::Capture capture(cudaStreamCaptureModeThreadLocal);
  buffer.reset();
  BOOST_CHECK(*hasRun);
  BOOST_CHECK(fake::Capture::isIntact());
}

BOOST_AUTO_TEST_CASE(aBufferThatCannotBeAwaitedIsNotReused) {
  const void* memory = nullptr;
  {
    const Context context("cuda:all");
    auto buffer = std::make_unique<DeviceBuffer<int>>(100, context);
    memory = buffer->data();
    const auto hasRun = launchLateKernel(memory);
    machine.failsOnce["cudaMalloc"] = cudaErrorMemoryAllocation;
    const fake::Capture capture(cudaStreamCaptureModeThreadLocal);
    buffer.reset();
    context.synchronize();
    BOOST_CHECK(!*hasRun);
    BOOST_CHECK_EQUAL(fake::cardOf(memory), 0);
  }
  BOOST_CHECK_EQUAL(fake::cardOf(memory), -1);
}

BOOST_AUTO_TEST_CASE(memoryThatStaysRegisteredIsNeverUnmapped) {
  const Context context("cuda");
  for (const bool fails : {false, true}) {
    std::unique_ptr<Ints> v = pinnedVector(context);
    const void* const pages = std::as_const(*v).data();
    if (fails) machine.failsOnce["cudaHostUnregister"] = cudaErrorStreamCaptureUnsupported;
    v.reset();
    BOOST_CHECK_EQUAL(fake::isRegistered(pages), fails);
    BOOST_CHECK_EQUAL(isMapped(pages), fails);
  }
}

BOOST_AUTO_TEST_CASE(anotherContextMayBeCurrent) {
  const Context context("cuda:all");
  const Ints v(10, 1, context);
  const fake::OtherContext other(0);
  workEveryWay(context);
  BOOST_CHECK(other.isCurrent());
  BOOST_CHECK_EXCEPTION(static_cast<void>(v.deviceRead()), std::invalid_argument,
                        says("another CUDA context"));
  BOOST_CHECK_EXCEPTION(DeviceBuffer<int>(counting(3), context), std::invalid_argument,
                        says("another CUDA context"));
}

BOOST_AUTO_TEST_CASE(aContextThatIsMadeInAnotherWorksInIt) {
  const fake::OtherContext other(1);
  const Context context("cuda");
  workEveryWay(context);
  const Ints v(10, 1, context);
  const auto view = v.deviceRead();
  BOOST_CHECK_EQUAL(fake::launch(nullptr, {view.data()}, [] {}), cudaSuccess);
  BOOST_CHECK_EQUAL(cudaStreamSynchronize(nullptr), cudaSuccess);
}

CHILD_CASE(resetWithEverythingAlive) {
  static std::unique_ptr<Ints> pinned = pinnedVector(Context::global());
  static const DeviceBuffer<float> buffer(counting<float>(4));
  static mirrored::TextureArray<float> texture({.width = 4});
  texture.assign(buffer);
  static_cast<void>(texture.sampler());
  workEveryWay(Context::global());
  deviceAdd(*pinned, 1);
  BOOST_REQUIRE_EQUAL(cudaDeviceReset(), cudaSuccess);

  BOOST_CHECK_EXCEPTION(deviceSum(*pinned), mirrored::DeviceError, says("has been reset"));
  workEveryWay(Context("cuda"));  // this starts the card's primary context again
  BOOST_CHECK_EXCEPTION(deviceSum(*pinned), mirrored::DeviceError, says("has been reset"));
}

BOOST_AUTO_TEST_CASE(aProgramEndsCleanlyAfterAReset) {
  for (const std::string devices : {"MIRRORED_DEVICES=cuda", "MIRRORED_DEVICES=cuda:all"}) {
    for (const char* const trace : {"", " MIRRORED_TRACE=after_reset.json"})
      requirePassed(runChild("resetWithEverythingAlive", devices + trace));
  }
}

CHILD_CASE(useAStreamAfterAReset) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceReset();
  cudaStreamSynchronize(stream);
}

BOOST_AUTO_TEST_CASE(theFakeItselfRefusesWhatCudaDoes) {
  checkSays(runChild("useAStreamAfterAReset"), "a handle is used after its end");
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  BOOST_REQUIRE_EQUAL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  BOOST_REQUIRE_EQUAL(cudaSetDevice(1), cudaSuccess);
  BOOST_REQUIRE_EQUAL(cudaEventCreate(&event), cudaSuccess);
  BOOST_CHECK_EQUAL(cudaEventRecord(event, stream), cudaErrorInvalidResourceHandle);
  BOOST_CHECK_EQUAL(fake::launch(stream, {}, [] {}), cudaErrorInvalidResourceHandle);
  const fake::Capture capture(cudaStreamCaptureModeGlobal);
  BOOST_CHECK_EQUAL(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
  BOOST_CHECK(!fake::Capture::isIntact());
  BOOST_CHECK_EQUAL(cudaGetLastError(), cudaErrorStreamCaptureUnsupported);
}

BOOST_AUTO_TEST_SUITE_END()
