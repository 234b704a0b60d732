#include <mirrored/skeletons/map.hpp>
#include <mirrored/skeletons/reduce.hpp>
#include <mirrored/skeletons/reduce_grid.hpp>
#include <mirrored/skeletons/scan.hpp>

#include "affine.hpp"
#include "support.hpp"

using mirrored::mapReduce;
using mirrored::Plus;
using mirrored::reduce;

namespace {

/// Ends the program if it ever sees anything but 7, even where its result would be dropped.
struct OnlySevens {
  MIRRORED_FN int operator()(int a, int b) const {
#ifdef __CUDA_ARCH__
    if (a != 7 || b != 7) __trap();
#else
    if (a != 7 || b != 7) std::abort();
#endif
    return 7;
  }
};

/// A large accumulator, with no default constructor.
struct Histogram {
  MIRRORED_FN explicit Histogram(int value) {
    counts[static_cast<std::size_t>(value) % counts.size()] = 1;
  }

  std::array<int, 25> counts{};
};

struct Merge {
  MIRRORED_FN Histogram operator()(Histogram a, const Histogram& b) const {
    for (std::size_t k = 0; k < a.counts.size(); ++k) a.counts[k] += b.counts[k];
    return a;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(reductions, Fresh)

BOOST_AUTO_TEST_CASE(theOrderIsKeptAndInitIsOnTheLeft) {
  for (const std::size_t size : kAwkwardSizes) {
    BOOST_TEST_INFO_SCOPE("size " << size);
    const std::vector<Affine> maps = randomMaps(size);
    MirroredVector<Affine> v(maps);
    const Affine init{3, 5};
    for (const Distribution& distribution : {Distribution::blocks(), uneven()}) {
      v.distribute(distribution);
      BOOST_CHECK(reduce(v, init, Compose{}) ==
                  std::accumulate(maps.begin(), maps.end(), init, Compose{}));
      BOOST_CHECK(reduce(v.slice(1, size - 1), init, Compose{}) ==
                  std::accumulate(maps.begin() + 1, maps.end(), init, Compose{}));
    }
  }
}

BOOST_AUTO_TEST_CASE(theOperatorSeesNoPadding) {
  for (const std::size_t size : kAwkwardSizes) {
    BOOST_TEST_INFO_SCOPE("size " << size);
    Ints padded(size + 2);
    Slice<int> sevens = padded.slice(1, size);
    deviceFill(sevens, 7);
    for (const Distribution& distribution : {Distribution::blocks(), uneven()}) {
      padded.distribute(distribution);
      BOOST_CHECK_EQUAL(reduce(sevens, 7, OnlySevens{}), 7);
      mirrored::inclusiveScan(sevens, sevens, OnlySevens{});
      mirrored::exclusiveScan(sevens, sevens, 7, OnlySevens{});
    }
    for (const std::size_t width : {std::size_t{1}, std::min<std::size_t>(size, 33), size}) {
      const mirrored::GridSlice<int> grid(sevens.slice(0, size / width * width),
                                          {size / width, width});
      Ints rows(grid.extent(0));
      Ints columns(width);
      mirrored::reduceRows(rows, grid, 7, OnlySevens{});
      mirrored::reduceColumns(columns, grid, 7, OnlySevens{});
      BOOST_CHECK_EQUAL(deviceSum(rows) + deviceSum(columns), 7 * (rows.size() + width));
    }
    BOOST_CHECK_EQUAL(deviceSum(padded), 7 * size);
  }
}

BOOST_AUTO_TEST_CASE(partialResultsHaveCountersOfTheirOwn,
                     *boost::unit_test::precondition(withCopies)) {
  const Context two(specOf(2));
  Ints v(1024, two);
  v.distribute(Distribution::weighted({1, 1}));
  deviceFill(v, 1);
  BOOST_CHECK_EQUAL(deviceSum(v), 1024);
  BOOST_CHECK(two.stats() == mirrored::Stats{});
  // One subtree goes to the second device, the whole tree comes back, and the sum goes to the host.
  constexpr std::size_t kBytes = sizeof(std::int64_t);
  BOOST_CHECK((two.partialResultStats() == mirrored::Stats{{}, {1, kBytes}, {2, 2 * kBytes}}));
  two.resetStats();
  BOOST_CHECK(two.partialResultStats() == mirrored::Stats{});
}

BOOST_AUTO_TEST_CASE(nothingReducesToInit) {
  Ints v{1, 2, 3};
  BOOST_CHECK_EQUAL(reduce(Ints(), 5, Plus{}), 5);
  BOOST_CHECK_EQUAL(reduce(v.slice(3, 0), 5, Plus{}), 5);
  mirrored::reduceInto(v.slice(0, 1), Ints(), 5, Plus{});
  CHECK_VALUES(v, 5, 2, 3);
}

BOOST_AUTO_TEST_CASE(theUsualOperatorsWork) {
  const Ints v{4, -2, 9};
  BOOST_CHECK_EQUAL(reduce(v, 0, mirrored::Min{}), -2);
  BOOST_CHECK_EQUAL(reduce(v, v[0], mirrored::Max{}), 9);
  BOOST_CHECK_EQUAL(reduce(v, 1.0, std::multiplies<>{}), -72);
  BOOST_CHECK_EQUAL(reduce(Ints(3, INT_MAX)), 3L * INT_MAX);
}

BOOST_AUTO_TEST_CASE(mapReduceTakesAnyInputsAndNeedsNoTemporary) {
  const Ints v(kShared, 2);
  const Ints scale{3};
  const auto term = [] MIRRORED_FN(int x, std::size_t i, mirrored::Span<const int> s) {
    return static_cast<std::size_t>(x * s[0]) * i;
  };
  BOOST_CHECK_EQUAL(mapReduce(std::size_t{1}, Plus{}, term, v, mirrored::indices(kShared),
                              mirrored::whole(scale)),
                    1 + 3 * kShared * (kShared - 1));
  BOOST_CHECK_LE(context.allocatedBytes(0), (kShared + 1) * sizeof(int));
  BOOST_CHECK_EQUAL(reduce(mirrored::indices(kShared)), kShared * (kShared - 1) / 2);
}

BOOST_AUTO_TEST_CASE(aLargeAccumulatorWorks) {
  const Histogram histogram = reduce(Ints(counting(100'000)), Histogram(0), Merge{});
  BOOST_CHECK_EQUAL(histogram.counts[0], 4001);
  BOOST_CHECK_EQUAL(std::ranges::count(histogram.counts, 4000), 24);
}

BOOST_AUTO_TEST_CASE(aResultStaysOnTheDevice) {
  Ints v(kShared);
  MirroredVector<double> total(1);
  deviceFill(v, 2);
  mirrored::mapReduceInto(total, 0, Plus{}, std::multiplies<>{}, v, v);
  mirrored::map(
      v, [] MIRRORED_FN(mirrored::Span<const double> t) { return static_cast<int>(t[0]); },
      mirrored::whole(total));
  CHECK_TRAFFIC(.across = sizeof(double) * static_cast<std::size_t>(devices - 1));
  BOOST_CHECK_EQUAL(v.back(), 4 * kShared);
  BOOST_CHECK_EXCEPTION(mirrored::reduceInto(v, v, 0, Plus{}), std::invalid_argument,
                        says("not 1"));
}

BOOST_AUTO_TEST_CASE(aResultMayLandInItsInput) {
  Ints v(kShared, 1);
  mirrored::reduceInto(v.slice(kShared - 1, 1), v, 0, Plus{});
  BOOST_CHECK_EQUAL(deviceSum(v), 2 * kShared - 1);
}

BOOST_AUTO_TEST_CASE(queuedWorkOutlivesItsInput) {
  constexpr int kCount = 1 << 20;
  Ints sums(2);
  Ints overwritten(kCount, 1);
  mirrored::reduceInto(sums.slice(0, 1), overwritten, 0, Plus{});
  std::ranges::fill(overwritten.hostWrite(), 9);
  mirrored::reduceInto(sums.slice(1, 1), Ints(kCount, 1), 0, Plus{});
  CHECK_VALUES(sums, kCount, kCount);
}

BOOST_AUTO_TEST_CASE(streamingDoesNotSaveTheResultThatItReplaces) {
  const mirrored::MirroredGrid<int> grid({100, 1000}, 1);
  Ints sums(1000);
  context.setMemoryLimit(100'000);
  for (int round = 0; round < 2; ++round) mirrored::reduceColumns(sums, grid, round);
  BOOST_CHECK_EQUAL(takeTraffic().down, 0);
  BOOST_CHECK_EQUAL(sums.get(999), 101);
}

// Run by name only.
BOOST_AUTO_TEST_CASE(sizesAre64Bit, *boost::unit_test::disabled()) {
  constexpr std::size_t kHalf = std::size_t{1} << 31;
  for (const std::size_t size : {2 * kHalf + 5, kHalf, kHalf - 1}) {
    MirroredVector<std::uint8_t> ones(size);
    mirrored::map(ones, [] MIRRORED_FN() { return std::uint8_t{1}; });
    ones[size - 1] = 3;
    BOOST_CHECK_EQUAL(reduce(ones), size + 2);
    // Each pass takes minutes there, and the largest size has crossed both limits.
    if (kHasAddressSanitizer) return;
    ones[size - 1] = 1;
    BOOST_CHECK_EQUAL(reduce(ones, std::uint64_t{0}, Plus{}), size);
  }
}

BOOST_AUTO_TEST_SUITE_END()
