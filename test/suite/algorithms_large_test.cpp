// Each algorithm on more than 2^31 elements.

#include "keyed.hpp"

// Under AddressSanitizer it would take minutes.
#ifndef __SANITIZE_ADDRESS__
namespace keyed::large_test {

using Bytes = MirroredVector<std::uint8_t>;
using Longs = MirroredVector<std::int64_t>;

constexpr std::int64_t kHalf = std::int64_t{1} << 31;
constexpr std::int64_t kCount = kHalf + 5000;
/// 0 below 2^31, and then 1.
constexpr Pattern kHighBit{.shift = 31};

// Run by name only.
BOOST_FIXTURE_TEST_SUITE(past31Bits, Fresh, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(aBinCountsThemAll) {
  Longs counts(2);
  mirrored::histogram(counts, kHighBit.computed(kCount));
  CHECK_SAME(counts, (std::vector<std::int64_t>{kHalf, 5000}));
}

BOOST_AUTO_TEST_CASE(aScatterReachesTheEnd) {
  Bytes out(kCount);
  mirrored::scatter(out, Longs{kCount - 1, 1, kHalf, kCount - 1}, Bytes{1, 2, 3, 4});
  CHECK_VALUES(out.slice(0, 2), 0, 2);
  CHECK_VALUES(out.slice(kHalf - 1, 3), 0, 3, 0);
  CHECK_VALUES(out.slice(kCount - 2, 2), 0, 4);
}

BOOST_AUTO_TEST_CASE(aFarSegmentIsExpanded) {
  Bytes in(kCount);
  in.set(kHalf, 7), in.set(0, 9);
  Bytes out;
  mirrored::expand(out, in, Longs{0, 1, kHalf - 1, kHalf + 2}, Ints{2, 0});
  CHECK_VALUES(out, 0, 7, 0, 9);
}

BOOST_AUTO_TEST_CASE(aBoundIsFound) {
  Bytes sorted(kCount);
  sorted.set(kCount - 1, 1);
  Longs out(3);
  mirrored::lowerBound(out, sorted, Bytes{1, 0, 2});
  CHECK_SAME(out, (std::vector<std::int64_t>{kCount - 1, 0, kCount}));
}

BOOST_AUTO_TEST_CASE(anExtremeIsFound) {
  BOOST_CHECK_EQUAL(mirrored::argMax(kHighBit.computed(kCount)).index, kHalf);
}

// The rest takes a CPU too long, or too much memory.
#ifdef __CUDACC__

boost::test_tools::assertion_result isOnGpus(boost::unit_test::test_unit_id /*test*/) {
  return Context::global().isCuda();
}

Bytes bytesOf(Pattern pattern) {
  Bytes bytes(kCount);
  mirrored::map(bytes, pattern, mirrored::indices(kCount));
  return bytes;
}

BOOST_AUTO_TEST_CASE(aSortMovesElementsAllTheWay, *boost::unit_test::precondition(isOnGpus)) {
  Bytes v = bytesOf({.shift = 31, .plus = 255});  // 255, and then 0
  v.set(9, 7);
  mirrored::sort(v);
  CHECK_VALUES(v.slice(4999, 3), 0, 7, 255);
  BOOST_CHECK_EQUAL(mirrored::reduce(v), 255 * (kHalf - 1) + 7);
}

BOOST_AUTO_TEST_CASE(valuesFollowTheirKeys, *boost::unit_test::precondition(isOnGpus)) {
  Bytes keys = bytesOf({.shift = 31, .plus = 255});
  Bytes values = bytesOf({.mask = 255});
  mirrored::sortByKey(keys, values);
  CHECK_VALUES(values.slice(4999, 3), 4999 % 256, 0, 1);
  CHECK_VALUES(values.slice(kCount - 2, 2), 254, 255);
}

BOOST_AUTO_TEST_CASE(aBinAddsThemAll, *boost::unit_test::precondition(isOnGpus)) {
  MirroredVector<double> sums(2);
  mirrored::reduceByIndex(sums, 0.5, Plus{}, kHighBit.computed(kCount),
                          constant(3).computed(kCount));
  CHECK_SAME(sums, (std::vector<double>{3 * kHalf + 0.5, 15'000.5}));
}

BOOST_AUTO_TEST_CASE(aLongSegmentIsExpanded, *boost::unit_test::precondition(isOnGpus)) {
  Bytes out;
  BOOST_CHECK_EQUAL(
      mirrored::expand(out, bytesOf({.mask = 255}), Longs{0, kHalf + 2, kHalf + 4}, Ints{1, 0, 1}),
      kHalf + 6);
  CHECK_VALUES(out.slice(0, 4), 2, 3, 0, 1);
  CHECK_VALUES(out.slice(kHalf + 1, 5), 255, 0, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(uniqueKeepsThemAll, *boost::unit_test::precondition(isOnGpus)) {
  Bytes v = bytesOf({.mask = 255});
  v.set(1, 0);
  BOOST_CHECK_EQUAL(mirrored::unique(v), kCount - 1);
  BOOST_CHECK_EQUAL(v.get(kCount - 2), (kCount - 1) % 256);
}

BOOST_AUTO_TEST_CASE(aRunIsReduced, *boost::unit_test::precondition(isOnGpus)) {
  Ints keys;
  Longs sums;
  mirrored::reduceByKey(keys, sums, kHighBit.computed(kCount), constant(1).computed(kCount));
  CHECK_VALUES(keys, 0, 1);
  CHECK_SAME(sums, (std::vector<std::int64_t>{kHalf, 5000}));
}

BOOST_AUTO_TEST_CASE(aRunIsScanned, *boost::unit_test::precondition(isOnGpus)) {
  Bytes v = bytesOf(constant(1));
  v.set(0, 6);
  mirrored::inclusiveScanByKey(v, kHighBit.computed(kCount), v);
  CHECK_VALUES(v.slice(kHalf - 2, 4), 4, 5, 1, 2);
  BOOST_CHECK_EQUAL(v.get(kCount - 1), 5000 % 256);
}

#endif

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::large_test
#endif
