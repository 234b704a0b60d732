#include <mirrored/mirrored.hpp>

#include "support.hpp"

namespace {

constexpr std::size_t kCount = 1000;
constexpr std::size_t kBytes = kCount * sizeof(int);

struct Lookup {
  MIRRORED_FN int operator()(int i, mirrored::Span<const int> table) const {
    return table[static_cast<std::size_t>(i)];
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(memory, Fresh, *boost::unit_test::precondition(withCopies))

BOOST_AUTO_TEST_CASE(theLeastRecentlyUsedIsEvictedAndSavedFirst) {
  context.setMemoryLimit(2 * kBytes);
  Ints a(kCount);
  Ints b(kCount);
  Ints c(kCount);
  deviceFill(a, 1);
  deviceFill(b, 2);
  BOOST_CHECK_EQUAL(deviceSum(a), kCount);
  deviceFill(c, 3);
  CHECK_TRAFFIC(.down = kBytes);
  BOOST_CHECK(a.deviceChanged() && b.hostValid());
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), 2 * kBytes);
  context.setMemoryLimit(0);
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), 0);
  BOOST_CHECK_EQUAL(a[9] + 10 * b[9] + 100 * c[9], 321);
}

BOOST_AUTO_TEST_CASE(anOutputDoesNotEvictItsInputs) {
  context.setMemoryLimit(3 * kBytes);
  std::vector<Ints> v(4, Ints(kCount));
  for (std::size_t k = 0; k < 3; ++k) deviceFill(v[k], 1);
  mirrored::map(v[3], std::plus<>{}, v[0], v[1]);
  CHECK_TRAFFIC(.down = kBytes);
  BOOST_CHECK_EQUAL(deviceSum(v[3]), 2 * kCount);
}

BOOST_AUTO_TEST_CASE(aResultInALargeVectorLeavesRoomForTheInput) {
  context.setMemoryLimit(kBytes);
  Ints out(kCount);
  deviceFill(out, 2);
  mirrored::reduceInto(out.slice(0, 1), Ints(kCount, 1), 0);
  CHECK_VALUES(out.slice(0, 2), kCount, 2);
}

BOOST_AUTO_TEST_CASE(anUnchangedCopyIsDroppedWithoutATransfer) {
  const Ints v(kCount, 1);
  v.copyHostToDevice();
  context.setMemoryLimit(0);
  CHECK_TRAFFIC(.up = kBytes);
}

BOOST_AUTO_TEST_CASE(anOpenViewIsNeverEvicted) {
  context.setMemoryLimit(kBytes);
  const Ints held(kCount, 1);
  Ints other(kCount, 2);
  auto view = held.deviceRead();
  BOOST_CHECK_EXCEPTION(deviceAdd(other, 1), mirrored::OutOfMemory, says("device 0"));
  BOOST_CHECK_THROW(held.releaseDevice(), AccessConflict);
  view.close();
  BOOST_CHECK_EQUAL(deviceSum(other), 2 * kCount);
}

BOOST_AUTO_TEST_CASE(operandsTenTimesTheLimitAreStreamed) {
  const std::size_t limit = kLarge * sizeof(int) / 10 / static_cast<std::size_t>(devices);
  context.setMemoryLimit(limit);
  const Ints ones(kLarge, 1);
  Ints v(kLarge);
  mirrored::map(v, std::plus<>{}, ones, ones);
  BOOST_CHECK_EQUAL(takeTraffic().up, kLarge * sizeof(int));
  BOOST_CHECK_EQUAL(mirrored::reduce(v), 2 * kLarge);
  deviceAdd(v, -1);
  mirrored::exclusiveScan(v, v, 0, mirrored::Plus{});
  for (int device = 0; device < devices; ++device)
    BOOST_CHECK_LE(context.allocatedBytes(device), limit);
  CHECK_SAME(v, counting(kLarge));
}

BOOST_AUTO_TEST_CASE(whatCannotRunLeavesTheContents) {
  const Ints table(kLarge, 5);
  Ints v(kCount);
  deviceFill(v, 3);
  context.setMemoryLimit(10 * kBytes);
  BOOST_CHECK_THROW(mirrored::map(v, Lookup{}, v, mirrored::whole(table)), mirrored::OutOfMemory);
  BOOST_CHECK_THROW(static_cast<void>(table.deviceRead()), std::bad_alloc);
  CHECK_SAME(v, std::vector(kCount, 3));
}

BOOST_AUTO_TEST_CASE(aCopyLargerThanTheLimitKeepsEveryValue) {
  Ints v(counting(kCount));
  deviceAdd(v.slice(0, 600), 0);
  context.setMemoryLimit(kBytes);
  const Ints copy = v;
  CHECK_SAME(copy, counting(kCount));
  CHECK_SAME(v, counting(kCount));
}

BOOST_AUTO_TEST_SUITE_END()
