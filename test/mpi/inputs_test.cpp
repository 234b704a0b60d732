#include <mirrored/algorithms.hpp>

#include "windows.hpp"
#include "world.hpp"

namespace inputs_test {

using mirrored::Edge;
using mirrored::gathered;
using mirrored::segments;
using Plane = DistributedGrid<unsigned>;
using Words = DistributedVector<unsigned>;

struct HashBoth {
  MIRRORED_FN std::tuple<unsigned, unsigned> operator()(mirrored::Window<unsigned> a,
                                                        mirrored::Window<unsigned> b) const {
    return {HashRectangle{}(a), HashRectangle{}(b)};
  }
};

struct Dot {
  MIRRORED_FN unsigned operator()(mirrored::Span<const unsigned> row,
                                  mirrored::SegmentView<unsigned> x) const {
    unsigned sum = 0;
    for (std::size_t k = 0; k < row.size(); ++k) sum += row[k] * x[k];
    return sum;
  }
};

struct FirstWord {
  MIRRORED_FN unsigned operator()(mirrored::Random random) const { return random(); }
};

unsigned sumOf(const std::vector<unsigned>& values) {
  return std::accumulate(values.begin(), values.end(), 0U);
}

BOOST_FIXTURE_TEST_SUITE(distributedInputs, World)

BOOST_AUTO_TEST_CASE(anyWindowsAgreeWithASerialLoop) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const AnyWindows::Pair extents{1 + chance.below(chance.coin() ? 5 : 40), 1 + chance.below(9)};
    const std::vector<unsigned> values = chance.values(extents[0] * extents[1]);
    Plane in(extents, world);
    in.scatter(values);
    const AnyWindows plain(chance, extents);
    const AnyWindows scaled(chance, {1 + chance.below(40), 1 + chance.below(9)});
    const std::vector<unsigned> others = chance.values(scaled.extents[0] * scaled.extents[1]);
    Plane other(scaled.extents, world);
    other.scatter(others);
    Plane a(extents, world);
    Plane b(extents, world);
    a.local().distribute(chance.distribution(devices));
    context.setMemoryLimit(seed % 4 == 0 ? 5000 : SIZE_MAX);

    const bool strides = chance.coin();
    const auto second =
        strides ? scaled.on(other).stride(scaled.factor) : scaled.on(other).repeat(scaled.factor);
    mirrored::map(mirrored::tie(a, b), HashBoth{}, plain.on(in), second);
    const std::vector<unsigned> hashes =
        plain.hashes(values, extents, [](auto, auto i) { return i; });
    CHECK_SAME(a.allGather(), hashes);
    CHECK_SAME(b.allGather(), scaled.hashes(others, extents, [&](auto axis, auto i) {
      return strides ? i * scaled.factor[axis] : i / scaled.factor[axis];
    }));
    BOOST_CHECK_EQUAL(mirrored::mapReduce(0U, mirrored::Plus{}, HashRectangle{}, plain.on(in)),
                      sumOf(hashes));
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(anySegmentsAndGathersAgreeWithASerialLoop) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::vector<unsigned> starts = chance.offsets(chance.below(chance.coin() ? 4 : 900), 40);
    std::vector<unsigned> table = chance.values(1 + chance.below(chance.coin() ? 4 : 40'000));
    std::vector<unsigned> named = chance.values(starts.back(), table.size());
    const Words offsets = scattered(starts, world);
    Words x = scattered(table, world);
    Words index = scattered(named, world);
    Words out(starts.size() - 1, world);
    out.local().distribute(chance.distribution(devices));
    context.setMemoryLimit(seed % 4 == 0 ? 250'000 : SIZE_MAX);
    for (int round = 0; round < 3; ++round) {
      const std::vector<unsigned> values = serialGather(table, named);
      mirrored::map(out, HashSegment{}, segments(gathered(x, index), offsets));
      CHECK_SAME(out.allGather(), serialHashes(values, starts));
      mirrored::reduceSegments(out, 0U, mirrored::Plus{}, gathered(x, index), offsets);
      BOOST_CHECK_EQUAL(mirrored::reduce(out, 0U), sumOf(values));
      BOOST_CHECK_EQUAL(mirrored::reduce(gathered(x, index), 0U), sumOf(values));
      if (named.empty()) break;
      // Only the last rank sees a write.
      (round == 0 ? table : named).back() = 0;
      if (isLast) (round == 0 ? x : index).local().back() = 0;
    }
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(anyInputsNestAndScan) {
  const std::vector<unsigned> values = Chance(1).values(50);
  const std::vector<unsigned> starts{0, 0, 31, 33, 50};
  const Words in = scattered(values, world);
  const auto hashes = mirrored::mapped(HashWindow{}, mirrored::window(in, 2, Edge::wrap()));
  Words out(4, world);
  mirrored::map(out, HashSegment{}, segments(hashes, scattered(starts, world)));
  std::vector<unsigned> expected = serialStencil(values, 2, Rule::wrap);
  CHECK_SAME(out.allGather(), serialHashes(expected, starts));

  Words scanned(50, world);
  mirrored::inclusiveScan(scanned, hashes);
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  CHECK_SAME(scanned.allGather(), expected);
  mirrored::map(scanned, FirstWord{}, mirrored::randoms(50, 9));
  BOOST_CHECK_EQUAL(scanned.allGather().get(49), mirrored::Random(9, 0, 49)());
}

BOOST_AUTO_TEST_CASE(rowsOfASharedGridAndElementsOfAnOrdinaryTableAreGathered) {
  Plane table({9, 2}, world);
  table.scatter(counting<unsigned>(18));
  const Words rows = scattered<unsigned>({8, 0, 4}, world);
  Plane out({3, 2}, world);
  mirrored::map(out, Same{}, gathered(table, rows));
  CHECK_SAME(out.allGather(), (std::vector<unsigned>{16, 17, 0, 1, 8, 9}));
  const MirroredVector<unsigned> ordinary(counting<unsigned>(9));
  BOOST_CHECK_EQUAL(mirrored::reduce(gathered(ordinary, rows), 0U), 12);
  BOOST_CHECK_EXCEPTION(std::ignore = mirrored::reduce(gathered(rows, ordinary), 0U),
                        std::invalid_argument, says("are mixed"));
  MirroredVector<unsigned> kept;
  BOOST_CHECK_EXCEPTION(mirrored::copyIf(kept, Same{}, mirrored::mapped(Same{}, rows)),
                        std::invalid_argument, says("pass its local()"));
}

BOOST_AUTO_TEST_CASE(aSparseProductSendsOnlyGhostsAndOnlyToNeighbours) {
  constexpr unsigned kRows = 30'000;
  constexpr unsigned kBand = 100;
  std::vector<unsigned> starts{0};
  std::vector<unsigned> named;
  for (unsigned row = 0; row < kRows; ++row) {
    for (const unsigned column : {row - kBand, row, row + kBand}) {
      if (column < kRows) named.push_back(column);
    }
    starts.push_back(static_cast<unsigned>(named.size()));
  }
  const Words offsets = scattered(starts, world);
  const Words columns = scattered(named, world);
  const Words values(named.size(), 1U, world);
  Words x(kRows, 1U, world);
  Words y(kRows, world);
  const auto multiply = [&] {
    wire() = {};
    takeTraffic();
    mirrored::map(y, Dot{}, segments(values, offsets), segments(gathered(x, columns), offsets));
  };
  for (int round = 0; round < 3; ++round) x.swap(y), multiply();
  const std::size_t neighbours = (rank > 0 ? 1 : 0) + (isLast ? 0 : 1);
  const std::size_t ghostBytes = neighbours * kBand * sizeof(unsigned);
  BOOST_CHECK_EQUAL(wire().messages, neighbours);
  BOOST_CHECK_EQUAL(wire().bytes, ghostBytes);
  const Traffic staged = takeTraffic();
  BOOST_CHECK(staged.up <= ghostBytes && staged.down <= ghostBytes);
  multiply();
  BOOST_CHECK_EQUAL(wire().messages, 0);
}

BOOST_AUTO_TEST_CASE(aBadIndexOrOffsetOnOneRankThrowsOnAll) {
  const Words x(12, 1U, world);
  Words out(6, 5U, world);
  const Words index = scattered<unsigned>({0, 1, 2, 3, 4, 12}, world);
  BOOST_CHECK_EXCEPTION(mirrored::map(out, Same{}, gathered(x, index)), std::out_of_range,
                        says("the index 12 is out of range"));
  const Words offsets = scattered<unsigned>({2, 1, 2, 3, 4, 5, 6}, world);
  BOOST_CHECK_EXCEPTION(mirrored::map(out, HashSegment{}, segments(x, offsets)), std::out_of_range,
                        says("decrease, from 2 to 1"));
  BOOST_CHECK_EQUAL(mirrored::reduce(out, 0U), 30);
}

BOOST_AUTO_TEST_CASE(ranksThatDifferInOneOfSeveralWindowsAllThrow,
                     *boost::unit_test::precondition(withSeveralRanks)) {
  const Plane in({12, 2}, world);
  Plane a(in.extents(), world);
  Plane b(in.extents(), world);
  BOOST_CHECK_EXCEPTION(mirrored::map(mirrored::tie(a, b), HashBoth{},
                                      mirrored::window(in, isLast ? 2 : 1, Edge::wrap()),
                                      mirrored::window(in, 1, Edge::wrap())),
                        std::invalid_argument, says("calls differ"));
  BOOST_CHECK_EXCEPTION(mirrored::map(a, HashRectangle{},
                                      mirrored::window(in, 1, Edge::wrap()).repeat(isLast ? 2 : 3)),
                        std::invalid_argument, says("calls differ"));
  const auto hashes = mirrored::mapped(
      HashRectangle{}, mirrored::window(in, 1, Edge::wrap()).stride(isLast ? 0 : 1));
  BOOST_CHECK_EXCEPTION(std::ignore = mirrored::reduce(gathered(Words(3, world), hashes), 0U),
                        std::invalid_argument, says("the stride 0"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace inputs_test
