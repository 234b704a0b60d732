#include <mirrored/mirrored.hpp>

#include "affine.hpp"
#include "spread.hpp"

namespace segments_test {

using mirrored::segments;
using Words = MirroredVector<unsigned>;

struct SumByName {
  MIRRORED_FN unsigned operator()(mirrored::SegmentView<unsigned> a,
                                  mirrored::SegmentView<unsigned> b,
                                  mirrored::Span<const unsigned> c) const {
    unsigned sum = a.empty() ? 1000 : 0;
    for (const unsigned x : a) sum += x;
    for (std::size_t k = 0; k < b.size(); ++k) sum += 10 * b[k] * c[k];
    return sum;
  }
};

struct Times {
  std::size_t factor;

  MIRRORED_FN std::size_t operator()(std::size_t i) const { return factor * i; }
};

BOOST_FIXTURE_TEST_SUITE(segmented, Fresh)

BOOST_AUTO_TEST_CASE(anyOffsetsAgreeWithASerialLoop) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    std::vector<unsigned> starts = chance.offsets(chance.below(1500), 100, chance.below(9));
    const std::vector<unsigned> table = chance.values(1 + chance.below(60'000));
    const std::vector<unsigned> named =
        chance.values(starts.back() + chance.below(9), table.size());
    Words offsets(starts);
    Words x(table);
    Words index(named);
    Words out(starts.size() - 1);
    for (Words* const each : {&offsets, &x, &index, &out}) chance.scatter(*each);
    context.setMemoryLimit(seed % 3 == 0 ? 10'000 : SIZE_MAX);
    mirrored::map(out, HashSegment{}, segments(index, offsets));
    CHECK_SAME(std::as_const(out), serialHashes(named, starts));

    offsets[0] = starts[0] = 0;
    const std::vector<unsigned> hashes = serialHashes(serialGather(table, named), starts);
    const auto rows = segments(mirrored::gathered(x, index), offsets);
    mirrored::map(out, HashSegment{}, rows);
    CHECK_SAME(std::as_const(out), hashes);
    BOOST_CHECK_EQUAL(mirrored::mapReduce(0U, mirrored::Plus{}, HashSegment{}, rows),
                      std::accumulate(hashes.begin(), hashes.end(), 0U));
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(windowsOfSegmentsAgreeWithASerialLoop) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::vector<unsigned> starts = chance.offsets(1 + chance.below(900), 60, chance.below(9));
    const std::vector<unsigned> all = chance.values(starts.back() + chance.below(9));
    std::vector<unsigned> named = chance.values(chance.below(600), starts.size() - 1);
    if (seed % 4 != 1) std::ranges::sort(named);
    const unsigned radius = std::array{0U, 1U, 2U, 9U}[chance.below(4)];
    Words values(all);
    Words offsets(starts);
    Words centres(named);
    Words out(named.size());
    for (Words* const each : {&values, &offsets, &centres, &out}) chance.scatter(*each);
    context.setMemoryLimit(seed % 3 == 0 ? 6000 : SIZE_MAX);
    mirrored::map(out, HashAround{}, segments(values, offsets).around(centres, radius));
    CHECK_SAME(std::as_const(out), serialWindowHashes(all, starts, named, radius));
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(windowsOfSegmentsNeedRoomForTheLargestAlone,
                     *boost::unit_test::precondition(withCopies)) {
  const Words values(kLarge, 1);
  Words offsets(counting<unsigned>(101));
  std::vector<unsigned> named(20'000);
  for (std::size_t i = 0; i < named.size(); ++i) named[i] = static_cast<unsigned>(i / 200);
  const Words centres(named);
  Words out(named.size());
  const auto hash = [&] {
    mirrored::map(out, HashAround{}, segments(values, offsets).around(centres, 9));
  };
  context.setMemoryLimit(40'000);
  hash();
  const std::vector<unsigned> before(out.cbegin(), out.cend());
  CHECK_SAME(before,
             serialWindowHashes(values.hostRead().span(), counting<unsigned>(101), named, 9));
  offsets.set(100, kLarge);
  BOOST_CHECK_THROW(hash(), mirrored::OutOfMemory);
  CHECK_SAME(std::as_const(out), before);
}

BOOST_AUTO_TEST_CASE(badWindowsOfSegmentsAreNamed) {
  Words values{1, 2, 3};
  Words out(1);
  const auto hashAround = [&](const Words& offsets, unsigned centre, int radius, Words& to) {
    mirrored::map(to.slice(0, 1), HashAround{},
                  segments(values, offsets).around(Words{centre}, radius));
  };
  BOOST_CHECK_EXCEPTION(hashAround({0, 1, 3}, 2, 1, out), std::out_of_range, says("2 segments"));
  BOOST_CHECK_EXCEPTION(hashAround({0, 1, 4}, 0, 1, out), std::out_of_range, says("offset 4"));
  BOOST_CHECK_EXCEPTION(hashAround({0, 2, 1}, 0, 1, out), std::out_of_range, says("decrease"));
  BOOST_CHECK_EXCEPTION(hashAround({0, 1, 3}, 0, -1, out), std::invalid_argument, says("negative"));
  BOOST_CHECK_EXCEPTION(hashAround({0, 1, 3}, 0, 1, values), std::invalid_argument,
                        says("overlaps"));
  CHECK_VALUES(out, 0);
}

BOOST_AUTO_TEST_CASE(everySegmentHasAPublicNameAndOffsetsMayBeComputed) {
  const Words v{1, 2, 3, 4};
  const Words offsets{0, 3, 3, 4};
  Words out(3);
  mirrored::map(out, SumByName{}, segments(v, offsets),
                segments(mirrored::gathered(v, Words{3, 2, 1, 0}), offsets), segments(v, offsets));
  CHECK_SAME(out, (std::vector<unsigned>{166, 1000, 44}));
  mirrored::reduceSegments(out.slice(0, 2), 0U, mirrored::Plus{}, v,
                           mirrored::mapped(Times{2}, mirrored::indices(3)));
  CHECK_SAME(out, (std::vector<unsigned>{3, 7, 44}));
}

BOOST_AUTO_TEST_CASE(aReductionKeepsTheOrderHoweverUnevenTheSegmentsAre) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::size_t longest = std::array<std::size_t, 4>{0, 70, 3000, 90'000}.at(seed % 4);
    const auto starts = chance.offsets<std::int64_t>(longest > 3000 ? 30 : 700, longest, seed);
    const std::vector<Affine> maps = randomMaps(static_cast<std::size_t>(starts.back()));
    MirroredVector<Affine> out(starts.size() - 1);
    out.distribute(chance.distribution(devices));
    context.setMemoryLimit(seed % 3 == 0 ? 20'000 : SIZE_MAX);
    mirrored::reduceSegments(out, Affine{3, 4}, Compose{}, MirroredVector<Affine>(maps),
                             MirroredVector<std::int64_t>(starts));
    std::vector<Affine> expected;
    expected.reserve(out.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      expected.push_back(std::accumulate(maps.begin() + starts[i], maps.begin() + starts[i + 1],
                                         Affine{3, 4}, Compose{}));
    }
    CHECK_SAME(std::as_const(out), expected);
  }
}

BOOST_AUTO_TEST_CASE(eachResultHasTheBitsOfReduce) {
  std::vector<unsigned> starts{0};
  for (unsigned length = 0; length < 270; ++length) starts.push_back(starts.back() + length);
  for (const std::size_t length : kAwkwardSizes)
    starts.push_back(starts.back() + static_cast<unsigned>(length));
  MirroredVector<float> values(Chance(1).values<float>(starts.back(), 100'000'000));
  std::vector<float> expected;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i)
    expected.push_back(mirrored::reduce(values.slice(starts[i], starts[i + 1] - starts[i]), 0.5F));
  for (const std::size_t limit : {SIZE_MAX, std::size_t{100'000}}) {
    context.setMemoryLimit(limit);
    MirroredVector<float> sums(expected.size());
    sums.distribute(uneven());
    mirrored::reduceSegments(sums, 0.5F, mirrored::Plus{}, values, Words(starts));
    CHECK_SAME(std::as_const(sums), expected);
  }
}

// On several devices, some of the gathered values are ghosts.
BOOST_AUTO_TEST_CASE(segmentsOfAnyLengthMayBeGatheredAndMapped) {
  Chance chance(3);
  const std::vector<unsigned> starts = chance.offsets(900, 700, 5);
  const std::vector<unsigned> table = chance.values(kLarge);
  const std::vector<unsigned> weights = chance.values(starts.back());
  std::vector<unsigned> named = chance.values(starts.back(), kLarge);
  for (std::size_t k = 0; k < named.size(); ++k) named[k] = k % 50 == 0 ? named[k] : named[k] % 999;
  Words x(table);
  chance.scatter(x);
  Words out(starts.size() - 1);
  out.distribute(uneven());
  mirrored::reduceSegments(
      out, 1U, mirrored::Plus{},
      mirrored::mapped(std::multiplies<>{}, Words(weights), mirrored::gathered(x, Words(named))),
      Words(starts));
  std::vector<unsigned> expected(out.size(), 1);
  for (std::size_t i = 0; i < out.size(); ++i) {
    for (unsigned k = starts[i]; k < starts[i + 1]; ++k)
      expected[i] += weights[k] * table[named[k]];
  }
  CHECK_SAME(std::as_const(out), expected);
}

BOOST_AUTO_TEST_CASE(aFewLongSegmentsAreWorkedOnWhereTheirValuesAre) {
  Ints values(std::size_t{60} << 12);
  deviceFill(values, 1);
  Ints sums(60);
  const auto offsets = mirrored::mapped(Times{4096}, mirrored::indices(61));
  mirrored::reduceSegments(sums, 0, mirrored::Plus{}, values, offsets);
  CHECK_TRAFFIC();
  CHECK_SAME(std::as_const(sums), std::vector<int>(60, 4096));
}

BOOST_AUTO_TEST_CASE(badOffsetsAreNamedAndNothingIsWritten) {
  const Words v(10, 1U);
  Words out(3, 5U);
  out.distribute(uneven());
  const auto refuses = [&](const Ints& offsets, const char* text) {
    BOOST_CHECK_EXCEPTION(mirrored::map(out, HashSegment{}, segments(v, offsets)),
                          std::out_of_range, says(text));
    BOOST_CHECK_EXCEPTION(mirrored::reduceSegments(out, 0U, mirrored::Plus{}, v, offsets),
                          std::out_of_range, says(text));
  };
  refuses({0, 4, 3, 9}, "the offsets decrease, from 4 to 3");
  refuses({0, 4, 8, 11}, "the offset 11 is out of range for 10 elements");
  refuses({-2, 4, 8, 9}, "the offset -2 is out of range");
  BOOST_CHECK_EXCEPTION(mirrored::map(out, HashSegment{}, segments(v, Ints{0, 1, 2})),
                        std::invalid_argument, says("unequal sizes, 3 and 2"));
  BOOST_CHECK_EXCEPTION(mirrored::map(out, HashSegment{}, segments(out, Ints{0, 1, 2, 3})),
                        std::invalid_argument, says("overlaps"));
  CHECK_SAME(out, std::vector<unsigned>(3, 5));
}

BOOST_AUTO_TEST_CASE(aFunctionNeedsRoomForItsWholeSegment,
                     *boost::unit_test::precondition(withCopies)) {
  Words out(2, 5U);
  context.setMemoryLimit(2000);
  BOOST_CHECK_THROW(mirrored::map(out, HashSegment{}, segments(Words(900, 1U), Words{0, 1, 900})),
                    mirrored::OutOfMemory);
  CHECK_SAME(out, std::vector<unsigned>(2, 5));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace segments_test
