#include <list>
#include <mirrored/runtime/emulator.hpp>
#include <sstream>

#include "support.hpp"

namespace shifting {

/// 0, 1, 2 and so on, which only devices have.
Ints countingOnDevices(std::size_t count, const Context& context = Context::global()) {
  Ints v(counting(count), context);
  deviceAdd(v, 0);
  takeTraffic(context);
  return v;
}

void eraseFromBoth(Ints& v, std::vector<int>& model, int first, int count) {
  v.eraseAt(static_cast<std::size_t>(first), static_cast<std::size_t>(count));
  model.erase(model.begin() + first, model.begin() + first + count);
}

void insertIntoBoth(Ints& v, std::vector<int>& model, int index, std::size_t count) {
  v.insertAt(static_cast<std::size_t>(index), count, -1);
  model.insert(model.begin() + index, count, -1);
}

std::int64_t sumOf(const std::vector<int>& model) {
  return std::accumulate(model.begin(), model.end(), std::int64_t{0});
}

namespace {

/// The numbers of a stream, as a range that has no size and one pass.
struct ReadOnce {
  std::istream* text;

  [[nodiscard]] std::istream_iterator<int> begin() const { return {*text}; }
  [[nodiscard]] static std::istream_iterator<int> end() { return {}; }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(shifting, Fresh)

BOOST_AUTO_TEST_CASE(anyRangeCanBeInserted) {
  Ints v;
  v.insertAt(0, {1, 2});
  v.insertAt(1, std::list<short>{3, 4});
  v.insertAt(4, 5);
  v.insertAt(0, 2, 6);
  v.insertAt(3, std::vector<int>());
  CHECK_VALUES(v, 6, 6, 1, 3, 4, 2, 5);
  v.eraseAt(0), v.eraseAt(1, 3), v.eraseAt(3, 0);
  deviceAdd(v, 1);
  v.insertAt(1, v);
  v.insertAt(0, v.slice(2, 2));
  v.insertAt(0, v.ref(1));
  CHECK_VALUES(v, 6, 3, 6, 7, 7, 3, 6, 3, 6);
  std::istringstream text("8 9");
  v.eraseAt(0, 8);
  v.insertAt(0, ReadOnce{&text});
  CHECK_VALUES(v, 8, 9, 6);
}

BOOST_AUTO_TEST_CASE(aRefusedCallChangesNothing) {
  Ints v{1, 2, 3};
  BOOST_CHECK_EXCEPTION(v.insertAt(4, {1}), std::out_of_range, says("insertAt"));
  BOOST_CHECK_EXCEPTION(v.eraseAt(3), std::out_of_range, says("eraseAt"));
  BOOST_CHECK_THROW(v.eraseAt(1, SIZE_MAX), std::out_of_range);
  BOOST_CHECK_THROW(v.insertAt(1, SIZE_MAX, 1), std::length_error);
  BOOST_CHECK_THROW(v.update(2, [&](int&) { v.eraseAt(0); }), AccessConflict);
  const auto view = v.slice(2, 1).hostRead();
  BOOST_CHECK_THROW(v.eraseAt(0), AccessConflict);
  BOOST_CHECK_THROW(v.insertAt(0, 9), AccessConflict);
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(aViewOfEarlierElementsMayStayOpen) {
  Ints v = countingOnDevices(1000);
  const auto view = v.slice(0, 10).hostRead();
  v.eraseAt(10);
  BOOST_CHECK_EQUAL(view[9] + v.get(10), 9 + 11);
}

BOOST_AUTO_TEST_CASE(onlyNewElementsAndThoseAtTheDevicesBordersTravel) {
  std::vector<int> model = counting(kShared);
  Ints v = countingOnDevices(kShared);
  // [shift]
  v.eraseAt(1000, 3);       // each device moves its own later elements
  v.insertAt(500, {7, 8});  // the next skeleton uploads 8 bytes
  // [shift]
  model.erase(model.begin() + 1000, model.begin() + 1003);
  model.insert(model.begin() + 500, {7, 8});
  CHECK_TRAFFIC();
  BOOST_CHECK_EQUAL(deviceSum(v), sumOf(model));
  const Traffic moved = takeTraffic();
  BOOST_CHECK_EQUAL(moved.up + moved.down, copies() ? 8 : 0);
  BOOST_CHECK_LE(moved.across, 2 * kBlockBytes * static_cast<std::size_t>(devices - 1));
  CHECK_SAME(v, model);
}

BOOST_AUTO_TEST_CASE(whatBothSidesHadIsStillOnBoth) {
  std::vector<int> model = counting(kLarge);
  Ints v(model);
  v.distribute(Distribution::single(0));
  v.copyHostToDevice();
  v[200'000] = model[200'000] = 7;
  takeTraffic();
  eraseFromBoth(v, model, 5, 1);
  BOOST_CHECK_EQUAL(deviceSum(v), sumOf(model));
  CHECK_SAME(std::as_const(v), model);
  CHECK_TRAFFIC(.up = kBlockBytes);
}

BOOST_AUTO_TEST_CASE(theHostGivesUpALongTailThatADeviceHasToo) {
  constexpr std::size_t kCount = 4'300'000;
  Ints v(kCount, 1);
  v.distribute(Distribution::single(0));
  v[kCount - 1] = 5;
  v.copyHostToDevice();
  takeTraffic();
  v.eraseAt(100);
  BOOST_CHECK(v.slice(0, 100).hostValid() && v.hostValid() == !copies());
  BOOST_CHECK_EQUAL(deviceSum(v), kCount + 3);
  CHECK_TRAFFIC();
  BOOST_CHECK_EQUAL(v.get(kCount - 2), 5);
}

BOOST_AUTO_TEST_CASE(zerosAreNotTransferred) {
  Ints v(kLarge);
  v.distribute(Distribution::single(0));
  v.insertAt(10, {1, 2});
  v.eraseAt(3);
  BOOST_CHECK_EQUAL(deviceSum(v), 3);
  CHECK_TRAFFIC(.up = 2 * sizeof(int));
  BOOST_CHECK_EQUAL(v.get(8) + 10 * v.get(9) + 100 * v.get(10) + v.get(11), 210);
}

BOOST_AUTO_TEST_CASE(aVectorThatFillsItsLimitMovesInChunks) {
  const Context one(specOf(1));
  std::vector<int> model = counting(kLarge);
  Ints v = countingOnDevices(kLarge, one);
  one.setMemoryLimit(kLarge * sizeof(int));
  eraseFromBoth(v, model, 7, 100'000);
  eraseFromBoth(v, model, 9, 1);
  insertIntoBoth(v, model, 20, 1000);
  BOOST_CHECK_EQUAL(deviceSum(v), sumOf(model));
  BOOST_CHECK_EQUAL(takeTraffic(one), (Traffic{.up = 1000 * sizeof(int)}));
  insertIntoBoth(v, model, 30, 99'011);  // ten of the old elements now have no room
  BOOST_CHECK_EQUAL(takeTraffic(one), (Traffic{.down = 10 * sizeof(int)}));
  BOOST_CHECK_LE(one.allocatedBytes(0), kLarge * sizeof(int));
  CHECK_SAME(v, model);
}

// A GPU moves up to 2 KiB in place, in words of 16 bytes where it can. In the longer vector, a
// block has several tiles.
BOOST_AUTO_TEST_CASE(aShortShiftNeedsNoSpareMemory, *boost::unit_test::precondition(withCopies)) {
  const Context one(specOf(1));
  for (const std::size_t size : {std::size_t{9000}, one.isCuda() ? 5'000'000 : kLarge / 7 * 4}) {
    std::vector<int> model = counting(size);
    Ints v = countingOnDevices(size, one);
    for (const int count : {1, 4, 511, 512, 513}) {
      eraseFromBoth(v, model, 12, count);
      insertIntoBoth(v, model, 8, static_cast<std::size_t>(count));
      deviceAdd(v.slice(0, 5000), 0);
    }
    BOOST_CHECK_EQUAL(takeTraffic(one).down, 0);
    CHECK_SAME(v.hostRead(), model);
  }

  const Context failing("emulated:1");
  Ints v = countingOnDevices(kLarge, failing);
  const mirrored::Emulator emulator(failing);
  emulator.failOnce(mirrored::Fault::copy);
  BOOST_CHECK_EXCEPTION(v.eraseAt(7), mirrored::DeviceError, std::not_fn(says("partly moved")));
  emulator.failFrom(mirrored::Fault::allocation);
  v.eraseAt(0);
  BOOST_CHECK_EQUAL(v.get(7), 8);
}

BOOST_AUTO_TEST_CASE(aFailureAmongChunksSaysWhatIsLeft) {
  const Context one("emulated:1");
  Ints v = countingOnDevices(kLarge, one);
  one.setMemoryLimit(kLarge * sizeof(int));
  mirrored::Emulator(one).failOnce(mirrored::Fault::copy, 3);
  BOOST_CHECK_EXCEPTION(v.eraseAt(7, 5000), mirrored::DeviceError, says("partly moved"));
  BOOST_CHECK_EQUAL(v.size(), kLarge);
  BOOST_CHECK_EQUAL(v.get(6), 6);
}

BOOST_AUTO_TEST_CASE(aFailureAmongChunksLosesNothingThatTheHostHas) {
  const Context one("emulated:1");
  const std::vector<int> model = counting(kLarge);
  Ints v(model, one);
  v.copyHostToDevice();
  one.setMemoryLimit(kLarge * sizeof(int));
  mirrored::Emulator(one).failOnce(mirrored::Fault::copy, 3);
  BOOST_CHECK_EXCEPTION(v.eraseAt(7, 5000), mirrored::DeviceError,
                        std::not_fn(says("partly moved")));
  BOOST_CHECK_EQUAL(deviceSum(v), sumOf(model));
  CHECK_SAME(v, model);
}

BOOST_AUTO_TEST_CASE(manyInsertionsLeaveFewAllocations) {
  const Context two("emulated:2");
  std::vector<int> model = counting(40'000);
  Ints v = countingOnDevices(model.size(), two);
  for (int k = 0; k < 40; ++k) insertIntoBoth(v, model, 100, 1);
  BOOST_CHECK_LE(mirrored::Emulator(two).liveAllocations(), 2);
  CHECK_SAME(v, model);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace shifting
