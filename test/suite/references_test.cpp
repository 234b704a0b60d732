#include <mirrored/containers/grid.hpp>
#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/skeletons/inputs/gathered.hpp>
#include <mirrored/skeletons/reduce.hpp>

#include "support.hpp"

namespace references {

struct Body {
  float x;
  int rest[7];
};

static_assert(std::same_as<decltype(std::declval<Ints&>().ref(0)), int&>);
static_assert(std::same_as<decltype(std::declval<const Ints&>().ref(0)), const int&>);
static_assert(std::same_as<decltype(std::declval<Slice<const int>&>().ref(0)), const int&>);
static_assert(
    std::same_as<decltype(std::declval<mirrored::GridSlice<const int>&>().ref(0, 0)), const int&>);

BOOST_FIXTURE_TEST_SUITE(references, Fresh)

BOOST_AUTO_TEST_CASE(aStructMovesOnlyItsBlock) {
  MirroredVector<Body> bodies(kLarge, Body{1, {}});
  bodies.deviceReadWrite().close();
  takeTraffic();
  BOOST_CHECK_EQUAL(std::as_const(bodies).ref(9).x, 1);
  bodies.ref(70'000).x += 2;
  bodies.deviceReadWrite().close();
  CHECK_TRAFFIC(.up = kBlockBytes, .down = 2 * kBlockBytes);
  BOOST_CHECK_EQUAL(bodies.get(70'000).x, 3);
}

BOOST_AUTO_TEST_CASE(onlyIndexingAStructMovesEverything) {
  MirroredVector<Body> bodies(kLarge, Body{1, {}});
  bodies.deviceReadWrite().close();
  takeTraffic();
  // [ref]
  bodies.ref(70'000).x += 2;        // brings and marks one block
  const float x = bodies.get(9).x;  // brings one block
  bodies[70'000].x += x;            // brings and marks everything
  // [ref]
  bodies.copyHostToDevice();
  CHECK_TRAFFIC(.up = kLarge * sizeof(Body), .down = kLarge * sizeof(Body));
  BOOST_CHECK_EQUAL(bodies.get(70'000).x, 4);
}

BOOST_AUTO_TEST_CASE(aReferenceLastsThroughAllHostAccess) {
  Ints v(kLarge, 1);
  v.reserve(kLarge + 10);
  static_cast<void>(deviceSum(v));
  int& first = v.ref(0);
  int& late = v.ref(kLarge - 9);
  const Ints copy = v;
  v.pop_back(), v.resize(kLarge);
  BOOST_CHECK_EQUAL(v.hostRead()[0], 1);
  first = 10, late = 100;
  BOOST_CHECK_EQUAL(deviceSum(v), kLarge - 1 + 9 + 99);
  BOOST_CHECK_EQUAL(deviceSum(copy), kLarge);
}

BOOST_AUTO_TEST_CASE(slicesSpansAndGridsHaveIt) {
  std::vector<int> memory(6000, 1);
  mirrored::MirroredSpan span(memory);
  mirrored::MirroredGrid<int, 3> grid({10, 20, 30}, 1);
  deviceAdd(span, 1), deviceAdd(grid.flat(), 1);
  takeTraffic();
  span.ref(5) += 1;
  span.slice(2048, 10).ref(3) += 2;
  grid.ref(0, 1, 2) += 4;
  grid.rows(5, 2).ref(0, 0, 1) += 8;
  BOOST_CHECK_EQUAL(deviceSum(span) + deviceSum(grid.flat()), 24'000 + 15);
  CHECK_TRAFFIC(.up = 4 * kBlockBytes, .down = 4 * kBlockBytes);
  BOOST_CHECK_EQUAL(span.get(2051) + std::as_const(grid).ref(5, 0, 1), 4 + 10);
}

BOOST_AUTO_TEST_CASE(aBadIndexOrAnOpenViewIsRefused) {
  Ints v{1, 2, 3};
  BOOST_CHECK_EXCEPTION(v.ref(3) = 1, std::out_of_range, says("ref"));
  BOOST_CHECK_THROW(v.slice(0, 2).ref(2) = 1, std::out_of_range);
  BOOST_CHECK_THROW(mirrored::MirroredGrid<int>({2, 2}).ref(0, 2) = 1, std::out_of_range);
  const auto view = v.slice(0, 1).deviceRead();
  BOOST_CHECK_THROW(v.ref(0) = 5, AccessConflict);
  v.ref(1) = std::as_const(v).ref(0);
  CHECK_VALUES(v, 1, 1, 3);
}

BOOST_AUTO_TEST_CASE(checkingFindsAReferenceThatWasKeptTooLong) {
  Ints v({1, 2, 3}, checkingContext(specOf(devices)));
  int& kept = v.ref(1);
  BOOST_CHECK_EQUAL(deviceSum(v), 6);
  kept = 10;
  BOOST_CHECK_EXCEPTION(deviceSum(v), AccessConflict, says("[1, 2)"));
}

BOOST_AUTO_TEST_CASE(onTheCpuAKeptReferenceMayChangeAnIndex) {
  const Context cpu("cpu");
  const Ints table({10, 20, 30}, cpu);
  Ints index({0, 1}, cpu);
  int& kept = index.ref(1);
  BOOST_CHECK_EQUAL(mirrored::reduce(mirrored::gathered(table, index), 0), 30);
  kept = 2;
  BOOST_CHECK_EQUAL(mirrored::reduce(mirrored::gathered(table, index), 0), 40);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace references
