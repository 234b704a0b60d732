#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/runtime/emulator.hpp>
#include <mirrored/runtime/launch_batch.hpp>

#include "buffers.hpp"

namespace {

using OnDevice = mirrored::MirroredSpan<int>;

/// The user's memory, on the last device.
struct Owner : Fresh {
  Owner() { takeTraffic(); }

  OnDevice span() { return OnDevice::fromDevice(memory.data(), memory.size(), context, home); }
  /// What the memory holds, read without the span.
  std::vector<int> contents() const {
    std::vector<int> values = contentsOf(memory);
    takeTraffic();
    return values;
  }

  int home = devices - 1;
  DeviceBuffer<int> memory{std::vector<int>(kShared, 1), context, home};
};

boost::test_tools::assertion_result whenEmulated(boost::unit_test::test_unit_id /*unit*/) {
  return copies() && !Context::global().isCuda();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fromDevice, Owner)

BOOST_AUTO_TEST_CASE(skeletonsWorkInTheOwnersMemory) {
  const std::size_t allocated = context.allocatedBytes(home);
  OnDevice values = span();
  deviceAdd(values, 1);
  BOOST_CHECK_EQUAL(deviceSum(values), 2 * kShared);
  CHECK_TRAFFIC();
  BOOST_CHECK_EQUAL(context.allocatedBytes(home), allocated);
  CHECK_SAME(contents(), std::vector<int>(kShared, 2));
  const auto view = values.deviceRead(home);
  BOOST_CHECK_EQUAL(view.data(), memory.data());
}

BOOST_AUTO_TEST_CASE(theHostMovesBlocksAndItsChangesAreWrittenBack) {
  {
    OnDevice values = span();
    values[5000] += 41;
    CHECK_TRAFFIC(.down = kBlockBytes);
  }
  CHECK_TRAFFIC(.up = kBlockBytes);
  std::vector<int> expected(kShared, 1);
  expected[5000] = 42;
  CHECK_SAME(contents(), expected);
}

BOOST_AUTO_TEST_CASE(hostChangesArriveWhenAskedFor) {
  OnDevice values = span();
  std::ranges::fill(values.hostWrite(), 7);
  values.copyHostToDevice(home);
  CHECK_TRAFFIC(.up = kShared * sizeof(int));
  CHECK_SAME(contents(), std::vector<int>(kShared, 7));
}

BOOST_AUTO_TEST_CASE(theOwnerDeclaresAWrite) {
  auto values =
      mirrored::MirroredSpan<const int>::fromDevice(memory.data(), kShared, context, home);
  BOOST_CHECK_EQUAL(values[9], 1);
  memory.zeroMemory();
  values.markDeviceChanged(home);
  BOOST_CHECK_EQUAL(values[9], 0);
  BOOST_CHECK_EQUAL(deviceSum(values), 0);
}

BOOST_AUTO_TEST_CASE(onlyTheOwnerChangesConstElements,
                     *boost::unit_test::precondition(withCopies)) {
  using ReadOnly = mirrored::MirroredSpan<const int>;
  auto onDevice = ReadOnly::fromDevice(memory.data(), kShared, context, home);
  onDevice.copyDeviceToHost();
  BOOST_CHECK_EXCEPTION(onDevice.markHostChanged(), std::invalid_argument, says("their owner"));
  const std::vector<int> values(10);
  ReadOnly onHost(values);
  onHost.copyHostToDevice();
  BOOST_CHECK_EXCEPTION(onHost.markDeviceChanged(), std::invalid_argument, says("their owner"));
}

BOOST_AUTO_TEST_CASE(theMemoryIsNeverEvictedOrReleased) {
  OnDevice values = span();
  context.setMemoryLimit(1);
  deviceAdd(values, 1);
  values.releaseDevice(home);
  deviceAdd(values, 1);
  CHECK_TRAFFIC();
  CHECK_SAME(contents(), std::vector<int>(kShared, 3));
}

BOOST_AUTO_TEST_CASE(distributedResultsComeBackAtTheEnd) {
  {
    OnDevice values = span();
    values.distribute(uneven());
    deviceAdd(values, 1);
    takeTraffic();
    deviceAdd(values, 1);
    CHECK_TRAFFIC();
  }
  CHECK_SAME(contents(), std::vector<int>(kShared, 3));
}

BOOST_AUTO_TEST_CASE(aBatchHoldsNothingThatUsesTheMemory) {
  OnDevice values = span();
  Ints other(kShared, context);
  other.distribute(Distribution::single(0));
  const mirrored::LaunchBatch batch(context);
  for (int round = 1; round <= 40; ++round) {
    deviceAdd(other, 1);
    deviceCopy(values, other);
    if (round % 10 != 0) continue;
    if (!context.isCuda()) BOOST_CHECK_EQUAL(memory.data()[kShared - 1], round);
    BOOST_CHECK_EQUAL(contents().back(), round);
  }
}

BOOST_AUTO_TEST_CASE(aSliceMayOutliveTheSpan) {
  {
    Slice<int> part = span().slice(10, 2);
    part.set(0, 5);
  }
  BOOST_CHECK_EQUAL(contents()[10], 5);
}

BOOST_AUTO_TEST_CASE(noElementsNeedNoMemory) {
  const OnDevice none = OnDevice::fromDevice(nullptr, 0);
  BOOST_CHECK(none.empty());
  BOOST_CHECK_EQUAL(deviceSum(none), 0);
}

BOOST_AUTO_TEST_CASE(badArgumentsAreNamed) {
  const auto over = [&](void* data, std::size_t count, int device) {
    static_cast<void>(OnDevice::fromDevice(static_cast<int*>(data), count, context, device));
  };
  const auto refuses = [&](void* data, std::size_t count, int device, const char* why) {
    BOOST_CHECK_EXCEPTION(over(data, count, device), std::invalid_argument, says(why));
  };
  refuses(nullptr, 1, home, "null pointer");
  refuses(reinterpret_cast<std::byte*>(memory.data()) + 2, 1, home, "misaligned");
  refuses(memory.data(), 1, devices, "no device");
  BOOST_CHECK_THROW(over(memory.data(), SIZE_MAX / 2, home), std::length_error);
  if (!copies()) return;
  std::vector<int> onHost(10);
  refuses(onHost.data(), onHost.size(), home, "host pointer");
  refuses(memory.data(), std::size_t{1} << 36, home, "past the end");
  if (context.isCuda() ? context.cudaOrdinal(0) != context.cudaOrdinal(devices / 2) : devices > 1) {
    DeviceBuffer<int> elsewhere(10, context, devices / 2);
    refuses(elsewhere.data(), 10, 0, "is memory of");
  }
}

BOOST_AUTO_TEST_CASE(afterAFailedWriteBackSlicesLeaveTheMemoryAlone,
                     *boost::unit_test::precondition(whenEmulated)) {
  const Context own(specOf(1));
  DeviceBuffer<int> small(counting(4), own);
  {
    OnDevice values = OnDevice::fromDevice(small.data(), 4, own);
    const Slice<int> left = values;
    values.set(0, 9);
    mirrored::Emulator(own).failOnce(mirrored::Fault::copy, 1);
    values = {nullptr, 0, own};
    deviceAdd(left, 1);
    CHECK_VALUES(left, 10, 2, 3, 4);
  }
  CHECK_VALUES(contentsOf(small), 0, 1, 2, 3);
}

BOOST_AUTO_TEST_SUITE_END()
