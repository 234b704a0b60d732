#include "support.hpp"

namespace {

template <class View>
constexpr bool kGivesPointers =
    requires { std::declval<View>().data(); } || requires { std::declval<View>().span(); };

}  // namespace

static_assert(kGivesPointers<mirrored::DeviceView<int>&> &&
              !kGivesPointers<mirrored::DeviceView<int>>);
static_assert(std::is_copy_assignable_v<Slice<int>> && !std::is_assignable_v<Slice<int>, Ints&>);
static_assert(std::ranges::contiguous_range<mirrored::HostView<int>>);

BOOST_FIXTURE_TEST_SUITE(slices, Fresh)

BOOST_AUTO_TEST_CASE(aPartialUploadLeavesTheRestStale) {
  Ints v(8);
  std::ranges::fill(v.slice(0, 4).hostWrite(), 1);
  std::ranges::fill(v.slice(4, 4).hostWrite(), 2);
  BOOST_CHECK_EQUAL(deviceSum(v.slice(0, 4)), 4);
  CHECK_TRAFFIC(.up = 16);
  BOOST_CHECK_EQUAL(deviceSum(v), 12);
  CHECK_TRAFFIC(.up = 16);
}

BOOST_AUTO_TEST_CASE(sliceAndParentSeeEachOther) {
  Ints v(10);
  Slice<int> middle = v.slice(2, 4);
  std::ranges::fill(v, 1);
  BOOST_CHECK_EQUAL(deviceSum(middle), 4);
  deviceAdd(middle, 1);
  BOOST_CHECK_EQUAL(std::accumulate(v.begin(), v.end(), 0), 14);
  middle.slice(1, 2)[1] = 7;
  *&middle[0] = 5;
  CHECK_VALUES(v, 1, 1, 5, 2, 7, 2, 1, 1, 1, 1);
}

BOOST_AUTO_TEST_CASE(aWriteOnlySliceUploadsNothing) {
  Ints v{0, 2, 4, 6};
  deviceFill(v.slice(1, 2), 9);
  CHECK_VALUES(v, 0, 9, 9, 6);
  CHECK_TRAFFIC(.down = 8);
}

BOOST_AUTO_TEST_CASE(theyFollowTheStorageAndCheckTheirBounds) {
  Ints v{1, 2, 3};
  Slice<int> tail = v.slice(1, 2);
  BOOST_CHECK_THROW(static_cast<void>(v.slice(2, SIZE_MAX)), std::out_of_range);
  BOOST_CHECK_THROW(tail[2], std::out_of_range);
  Ints moved = std::move(v);
  moved.reserve(kLarge);
  tail[0] = 9;
  CHECK_VALUES(moved, 1, 9, 3);
  moved.pop_back();
  BOOST_CHECK_THROW(tail[0], std::out_of_range);
  BOOST_CHECK_THROW(deviceSum(tail), std::out_of_range);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(views, Fresh)

BOOST_AUTO_TEST_CASE(hostViewsMoveWhatTheirNamesSay) {
  Ints v(1000);
  deviceFill(v, 1);
  BOOST_CHECK_EQUAL(v.slice(0, 10).hostRead()[9], 1);
  v.slice(10, 20).hostReadWrite()[0] += 1;
  std::ranges::fill(v.slice(30, 40).hostWrite(), 2);
  BOOST_CHECK_EQUAL(deviceSum(v), 1041);
  CHECK_TRAFFIC(.up = 240, .down = 120);
}

BOOST_AUTO_TEST_CASE(aConflictThrowsAtOnceAndEndsWithTheView) {
  Ints v{1};
  auto view = v.hostWrite();
  BOOST_CHECK_THROW(deviceAdd(v, 1), AccessConflict);
  BOOST_CHECK_THROW(static_cast<void>(v.get(0)), AccessConflict);
  BOOST_CHECK_THROW(static_cast<void>(v.data()), AccessConflict);
  BOOST_CHECK_THROW(static_cast<void>(v.deviceRead()), AccessConflict);
  BOOST_CHECK_THROW(v.reserve(100), AccessConflict);
  BOOST_CHECK_THROW(v.pop_back(), AccessConflict);
  view.close();
  deviceAdd(v, 1);
  CHECK_VALUES(v, 2);
}

BOOST_AUTO_TEST_CASE(readersShareButExcludeWriters) {
  Ints v{1, 2};
  v[0] = 3;
  const auto onHost = v.hostRead();
  const auto onDevice = v.deviceRead(devices - 1);
  BOOST_CHECK_EQUAL(deviceSum(v) + v[0], 8);
  BOOST_CHECK_THROW(v[0] = 4, AccessConflict);
  BOOST_CHECK_THROW(deviceFill(v, 0), AccessConflict);
  CHECK_VALUES(onHost, 3, 2);
}

BOOST_AUTO_TEST_CASE(conflictsAreJudgedOnExactRanges) {
  Ints v(100, 1);
  deviceAdd(v, 1);
  {
    const auto view = v.slice(10, 2).hostReadWrite();
    v[9] = 5;
    deviceAdd(v.slice(12, 88), 1);
    BOOST_CHECK_EQUAL(v[12], 3);
    BOOST_CHECK_THROW(v[10] = 0, AccessConflict);
    view[1] = 9;
  }
  CHECK_VALUES(v.slice(8, 5), 2, 5, 2, 9, 3);
  BOOST_CHECK_EQUAL(deviceSum(v), 9 * 2 + 5 + 2 + 9 + 88 * 3);
}

BOOST_AUTO_TEST_CASE(aViewOutlivesItsVector) {
  const auto view = Ints{1, 2, 3}.hostRead();
  CHECK_VALUES(view, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(aDeviceViewGathersEveryPart) {
  Ints v(kShared, Context("emulated:3"));
  deviceFill(v, 2);
  {
    const auto view = v.deviceReadWrite(1);
    for (int& x : view) ++x;
  }
  BOOST_CHECK_EQUAL(takeTraffic(v.context()).down, 0);
  BOOST_CHECK_EQUAL(deviceSum(v), 3 * kShared);
}

BOOST_AUTO_TEST_CASE(emulatedDevicesPoisonWhatAWriteOnlyViewLeaves) {
  Ints v({1, 2}, Context("emulated:1"));
  {
    const auto view = v.deviceWrite();
    view.span()[0] = 5;
  }
  BOOST_CHECK_EQUAL(v[0], 5);
  BOOST_CHECK_NE(v[1], 2);
}

BOOST_AUTO_TEST_SUITE_END()
