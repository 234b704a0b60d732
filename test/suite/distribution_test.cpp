#include <cmath>

#include "support.hpp"

namespace {

constexpr std::size_t kEven = 120'000;
constexpr std::size_t kQuarter = kEven / 4 * sizeof(int);

struct FourDevices {
  [[nodiscard]] std::vector<std::size_t> quartersHeld() const {
    std::vector<std::size_t> held;
    held.reserve(4);
    for (int device = 0; device < 4; ++device)
      held.push_back(context.allocatedBytes(device) / kQuarter);
    return held;
  }

  Context context{specOf(4)};
  Ints v = Ints(kEven, context);
};

using Quarters = std::vector<std::size_t>;

}  // namespace

BOOST_FIXTURE_TEST_SUITE(distributions, FourDevices)

BOOST_AUTO_TEST_CASE(eachDeviceAllocatesOnlyItsPart) {
  const auto check = [&](const Distribution& distribution, const Quarters& expected) {
    v = Ints(kEven, context);
    v.distribute(distribution);
    deviceFill(v, 1);
    BOOST_CHECK_EQUAL(deviceSum(v), kEven);
    CHECK_SAME(quartersHeld(), expected);
    BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
  };
  check(Distribution::blocks(), {1, 1, 1, 1});
  check(Distribution::weighted({1, 0, 3, 0}), {1, 0, 3, 0});
  check(Distribution::single(2), {0, 0, 4, 0});
  check(Distribution::replicated(), {4, 4, 4, 4});
}

BOOST_AUTO_TEST_CASE(aSmallVectorStaysOnOneDevice) {
  Ints small(1000, context);
  deviceFill(small, 1);
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), 4000);
  BOOST_CHECK_EQUAL(context.allocatedBytes(1), 0);
}

BOOST_AUTO_TEST_CASE(redistributingMovesOnlyWhatIsMissingBetweenDevices) {
  deviceFill(v, 1);
  v.distribute(Distribution::weighted({2, 1, 0, 1}));
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
  deviceAdd(v, 1);
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{.across = 2 * kQuarter});
  v.distribute(Distribution::replicated());
  deviceAdd(v, 1);
  deviceAdd(v, 1);
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{.across = 12 * kQuarter});
  CHECK_SAME(v, std::vector(kEven, 4));
}

BOOST_AUTO_TEST_CASE(anInputFollowsTheOutputAndMovesOnlyWhatIsMissing) {
  Ints out(kEven, context);
  out.distribute(Distribution::weighted({1, 3, 0, 0}));
  deviceFill(v, 2);
  for (int round = 0; round < 2; ++round) deviceCopy(out, v);
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{.across = 2 * kQuarter});
  CHECK_SAME(out, std::vector(kEven, 2));
}

BOOST_AUTO_TEST_CASE(aSliceWorksWhereItsElementsAre) {
  deviceFill(v, 1);
  deviceAdd(v.slice(40'000, 70'000), 1);
  BOOST_CHECK_EQUAL(deviceSum(v), kEven + 70'000);
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
}

BOOST_AUTO_TEST_CASE(badDistributionsAreRefused) {
  BOOST_CHECK_EXCEPTION(v.distribute(Distribution::single(4)), std::invalid_argument,
                        says("no device 4"));
  BOOST_CHECK_EXCEPTION(v.distribute(Distribution::weighted({1, 3})), std::invalid_argument,
                        says("2 weights"));
  for (const std::vector<double>& weights :
       {std::vector<double>{}, {0, 0}, {2, -1}, {1, NAN}, {1, INFINITY}}) {
    BOOST_CHECK_THROW(Distribution::weighted(weights), std::invalid_argument);
  }
  BOOST_CHECK(v.distribution() == Distribution::blocks());
}

BOOST_AUTO_TEST_SUITE_END()
