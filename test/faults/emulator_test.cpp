#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/runtime/emulator.hpp>

#include "buffers.hpp"

struct Emulated {
  Context context{"emulated:3"};
  mirrored::Emulator emulator{context};
  Ints v{{1, 2, 3}, context};
};

BOOST_FIXTURE_TEST_SUITE(emulation, Emulated)

using mirrored::DeviceError;
using mirrored::Fault;

BOOST_AUTO_TEST_CASE(exactlyTheNthStepFails) {
  emulator.failOnce(Fault::launch, 3);
  deviceAdd(v, 1);
  deviceAdd(v, 1);
  BOOST_CHECK_EQUAL(emulator.failures(), 0);
  BOOST_CHECK_EXCEPTION(deviceAdd(v, 1), DeviceError, says("a launch on device 0 failed"));
  deviceAdd(v, 1);
  BOOST_CHECK_EQUAL(emulator.failures(), 1);
  CHECK_VALUES(v, 4, 5, 6);
}

BOOST_AUTO_TEST_CASE(oneFailedAllocationIsMadeUpForAndLastingOnesThrow) {
  emulator.failFrom(Fault::allocation);
  BOOST_CHECK_THROW(deviceAdd(v, 1), OutOfMemory);
  emulator.failOnce(Fault::allocation);
  deviceAdd(v, 1);
  CHECK_VALUES(v, 2, 3, 4);
  BOOST_CHECK_EQUAL(emulator.liveAllocations(), 1);
}

BOOST_AUTO_TEST_CASE(aTrapShowsWhenItsResultIsNeededAndStays) {
  emulator.failOnce(Fault::trap);
  deviceAdd(v, 1);
  for (int attempt = 0; attempt < 2; ++attempt) {
    BOOST_CHECK_EXCEPTION(static_cast<void>(v.get(0)), DeviceError,
                          [](const DeviceError& error) { return error.code() == 719; });
    BOOST_CHECK_THROW(static_cast<void>(v.cbegin()), DeviceError);
    BOOST_CHECK_THROW(deviceSum(v), DeviceError);
  }
}

BOOST_AUTO_TEST_CASE(aSpanThatCouldNotWriteBackLeavesTheMemoryAlone) {
  std::vector<int> memory(1000, 1);
  auto span = std::make_unique<mirrored::MirroredSpan<int>>(memory, context);
  const Slice<int> slice = *span;
  deviceAdd(slice, 1);
  emulator.failOnce(Fault::copy);
  span.reset();
  std::ranges::fill(memory, 9);
  CHECK_SAME(slice, std::vector<int>(1000, 2));
  CHECK_SAME(memory, std::vector<int>(1000, 9));
}

BOOST_AUTO_TEST_CASE(badRequestsAreRefused) {
  BOOST_CHECK_EXCEPTION(mirrored::Emulator(Context("cpu")), std::invalid_argument,
                        says("emulated:N"));
  BOOST_CHECK_EXCEPTION(emulator.failOnce(Fault::copy, 0), std::invalid_argument, says("from 1"));
  BOOST_CHECK_EXCEPTION(emulator.cutLink(0, 3), std::invalid_argument, says("no device 3"));
}

BOOST_AUTO_TEST_CASE(aLinkIsCutOneWay) {
  emulator.cutLink(0, 1);
  v.deviceReadWrite(1).close();
  context.resetStats();
  v.deviceReadWrite(0).close();
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{.across = 12});
  v.deviceReadWrite(1).close();
  BOOST_CHECK_EQUAL(takeTraffic(context), (Traffic{.up = 12, .down = 12}));
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(aRawPointerMustBeInTheRightMemory) {
  DeviceBuffer<int> here(counting(4), context, 0);
  DeviceBuffer<int> there(4, context, 1);
  const DeviceBuffer<int> shorter(3, context, 0);
  BOOST_CHECK_EXCEPTION(here.copyFromDevice(there.data(), 4), DeviceError,
                        says("memory of device 1 is used as if it were on device 0"));
  BOOST_CHECK_EXCEPTION(here.copyToHost(there.data(), 4), DeviceError, says("on the host"));
  BOOST_CHECK_EXCEPTION(here.copyFromDevice(shorter.data(), 4), DeviceError, says("overrun"));
  CHECK_SAME(contentsOf(here), counting(4));
}

BOOST_AUTO_TEST_SUITE_END()
