
#include "device/devices.hpp"
#include "buffers.hpp"
#include "device/emulated/emulated_backend.hpp"
#include "mirrored/containers/mirrored_span.hpp"
#include "mirrored/runtime/emulator.hpp"
#include "runtime/runtime.hpp"

using namespace mirrored::detail;

namespace {

class CorruptingLink final : public EmulatedBackend {
 public:
  using EmulatedBackend::EmulatedBackend;

  void copyFromPeer(Backend& peer, std::span<const Copy> copies) override {
    EmulatedBackend::copyFromPeer(peer, copies);
    for (const Copy& copy : copies)
      stream(Lane::work).enqueue([copy] { copy.to[copy.bytes / 2] ^= std::byte{1}; });
  }
};

Context withCorruptingLinks(int count) {
  const auto machine = std::make_shared<EmulatedMachine>();
  Backends backends;
  for (int k = 0; k < count; ++k) backends.push_back(std::make_unique<CorruptingLink>(machine, k));
  return Context(std::make_shared<Runtime>(std::move(backends), false));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(devices)

BOOST_AUTO_TEST_CASE(specsGiveTheirDevices) {
  BOOST_CHECK_EQUAL(Context("cpu").deviceCount(), 1);
  BOOST_CHECK_EQUAL(Context("emulated:7").deviceCount(), 7);
  BOOST_CHECK(!Context("emulated:2").isCuda());
  BOOST_CHECK_EQUAL(Context("cpu").cudaOrdinal(0), -1);
  BOOST_CHECK_EXCEPTION(static_cast<void>(Context("cpu").allocatedBytes(1)), std::invalid_argument,
                        says("no device 1"));
}

BOOST_AUTO_TEST_CASE(badSpecsAreRefusedByName) {
  for (const std::string spec :
       {"", "gpu", "emulated:", "emulated:0", "emulated:-1", "emulated:2x", "emulated:99999999999",
        "emulated:63", "cuda:", "cuda:0,", "cuda:a", "cpu:1"}) {
    BOOST_CHECK_EXCEPTION(Context{spec}, std::invalid_argument, says('"' + spec + '"'));
  }
}

BOOST_AUTO_TEST_CASE(checkingIsOffWhenItsVariableSaysSo) {
  for (const char* const off : {"off", "false"}) {
    Ints v(kLarge, 1, contextWith("MIRRORED_CHECK", off, "emulated:1"));
    int* const kept = v.data();
    BOOST_CHECK_EQUAL(deviceSum(v), kLarge);
    kept[0] = 2;
    BOOST_CHECK_NO_THROW(deviceSum(v));
  }
}

BOOST_AUTO_TEST_CASE(cudaIsThereOrRefusedClearly) {
  if (Context("auto").isCuda()) {
    BOOST_CHECK_EXCEPTION(Context("cuda:999"), std::invalid_argument, says("no GPU 999"));
  } else {
    BOOST_CHECK_EXCEPTION(Context("cuda"), mirrored::DeviceError, says("CUDA was asked for"));
  }
}

BOOST_AUTO_TEST_CASE(emulatedMemoryIsPoisonedAndWorkRunsOnlyWhenAwaited) {
  const Backends backends = openEmulatedDevices(1);
  Backend& device = *backends.front();
  std::byte* const memory = device.allocate(1, Lane::work);
  std::byte seen{};
  device.copy(Route::download, {{{&seen, memory, 1}}}, false, Lane::work);
  device.deallocate(memory, 1);
  BOOST_CHECK(seen == std::byte{});
  device.stream(Lane::work).synchronize();
  BOOST_CHECK(seen == std::byte{kPoison});
}

BOOST_AUTO_TEST_CASE(emulatedDevicesEnforceTheRulesOfSeparateCards) {
  const Backends backends = openEmulatedDevices(2);
  Backend& a = *backends[0];
  Backend& b = *backends[1];
  std::byte* const onA = a.allocate(8, Lane::work);
  std::byte* const onB = b.allocate(8, Lane::work);
  a.finish(), b.finish();
  const Copy toB[] = {{onB, onA, 8}};
  const Copy toA[] = {{onA, onB, 8}};
  const std::byte* const foreign[] = {onA};
  using mirrored::DeviceError;
  BOOST_CHECK_EXCEPTION(b.copy(Route::local, toB, false, Lane::work), DeviceError, says("as if"));
  BOOST_CHECK_EXCEPTION(static_cast<EmulatedBackend&>(b).launchLater({{}, [](auto) {}}, foreign),
                        DeviceError, says("as if"));
  BOOST_CHECK_EXCEPTION(b.deallocate(onA, 8), DeviceError, says("as if"));
  BOOST_CHECK_EXCEPTION(b.copyFromPeer(a, toB), DeviceError, says("no link"));
  BOOST_CHECK(b.connect(a));
  BOOST_CHECK_EXCEPTION(a.copyFromPeer(b, toA), DeviceError, says("no link"));

  b.copyFromPeer(a, toB);
  a.deallocate(onA, 8);  // with no wait for that copy
  b.deallocate(onB, 8);
  a.finish();
  BOOST_CHECK_EXCEPTION(b.finish(), DeviceError, says("after its free"));
}

BOOST_AUTO_TEST_CASE(shuffledQueuesRunInAnOrderThatTheSeedFixes) {
  const auto orderFor = [](unsigned seed) {
    const Backends backends = openEmulatedDevices(3);
    static_cast<EmulatedBackend&>(*backends[0]).machine().queues.shuffle(seed);
    std::vector<std::size_t> order;
    for (std::size_t k = 0; k < 60; ++k)
      backends[k % 3]->submit({{}, [&order, k](auto) { order.push_back(k); }});
    for (const auto& backend : backends) backend->finish();
    return order;
  };
  BOOST_CHECK(orderFor(1) == orderFor(1) && orderFor(1) != orderFor(2));
}

BOOST_AUTO_TEST_CASE(aCorruptingLinkIsDetectedAndTheHostIsUsed) {
  for (const int count : {3, 4}) {
    const Context context = withCorruptingLinks(count);
    Ints v(counting(kShared), context);
    deviceAdd(v, 1);
    BOOST_CHECK_EQUAL(deviceSum(v), kShared * (kShared + 1) / 2);
    v.distribute(Distribution::single(1));
    BOOST_CHECK_EQUAL(deviceSum(v), kShared * (kShared + 1) / 2);
    const Traffic traffic = takeTraffic(context);
    BOOST_CHECK_EQUAL(traffic.across, 0);
    BOOST_CHECK_EQUAL(traffic.up, kShared * sizeof(int) + traffic.down);
    BOOST_CHECK_GT(traffic.down, 0);
  }
}

BOOST_AUTO_TEST_CASE(buffersAvoidACorruptingLinkToo) {
  const Context context = withCorruptingLinks(2);
  const mirrored::DeviceBuffer<int> source(counting(100), context, 0);
  mirrored::DeviceBuffer<int> target(100, context, 1);
  context.resetStats();
  target.copyFromDevice(source);
  BOOST_CHECK_EQUAL(takeTraffic(context), (Traffic{.up = 400, .down = 400}));
  CHECK_SAME(contentsOf(target), counting(100));
}

BOOST_AUTO_TEST_CASE(aFailedCopyLeavesTheRestOfASpanChanged) {
  const Context context = Context("emulated:2");
  std::vector<int> values(2000, 1);
  {
    mirrored::MirroredSpan span(values, context);
    span.distribute(Distribution::weighted({1, 1}));
    deviceAdd(span, 1);
    mirrored::Emulator(context).failOnce(mirrored::Fault::copy, 2);
    BOOST_CHECK_THROW(span.copyDeviceToHost(), mirrored::DeviceError);
    BOOST_CHECK(!span.hostValid());
    BOOST_CHECK(span.deviceChanged(0) != span.deviceChanged(1));
  }
  CHECK_SAME(values, std::vector<int>(2000, 2));
  BOOST_CHECK_EQUAL(takeTraffic(context).down, 2000 * sizeof(int));
}

BOOST_AUTO_TEST_CASE(aContainerKeepsItsContextAlive) {
  Ints v({1, 2, 3}, Context("emulated:2"));
  deviceAdd(v, 1);
  const Slice<int> tail = v.slice(1, 2);
  v = Ints(Context("cpu"));
  CHECK_VALUES(tail, 3, 4);
}

BOOST_AUTO_TEST_CASE(aProcessPicksItsGpuByItsRankOnTheNode) {
  using mirrored::detail::specOfProcess;
  BOOST_CHECK_EQUAL(specOfProcess("auto", 3, 8), "cuda:3");
  BOOST_CHECK_EQUAL(specOfProcess("cuda", 5, 4), "cuda:1");
  BOOST_CHECK_EQUAL(specOfProcess("auto", 3, 0), "auto");
  BOOST_CHECK_EQUAL(specOfProcess("cuda:0,2", 3, 8), "cuda:0,2");
  BOOST_CHECK_EQUAL(specOfProcess("emulated:2", 3, 8), "emulated:2");
  BOOST_CHECK_THROW(specOfProcess("auto", -1, 8), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()
