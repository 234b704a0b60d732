#include <complex>
#include <mirrored/mpi.hpp>

#include "affine.hpp"
#include "miscompiled.hpp"
#include "world.hpp"

namespace {

using mirrored::indices;

const std::vector<std::size_t> kSharedSizes{0, 1, 2, 3, 5, 8, 12, 33, 1025, 4096, kShared};

struct Harmonic {
  MIRRORED_FN float operator()(std::size_t i) const { return 1.F / static_cast<float>(i + 1); }
};

/// Nearly associative, and rounded differently by a compiler that fuses it.
struct Compound {
  MIRRORED_FN float operator()(float a, float b) const { return a * (0.001F * b) + (a + b); }
};

struct IndexAndLookUp {
  MIRRORED_FN std::tuple<int, int> operator()(std::size_t i,
                                              mirrored::Span<const int> table) const {
    return {static_cast<int>(i), table[i % table.size()]};
  }
};

struct RowMajor {
  MIRRORED_FN int operator()(mirrored::Coordinates<2> at) const {
    return static_cast<int>(at[0] * 64 + at[1]);
  }
};

template <class V>
V harmonic(V values) {
  mirrored::map(values, Harmonic{}, indices(values.size()));
  return values;
}

template <class Op>
void checkSameBitsAsOneProcess(const Communicator& world, std::size_t size,
                               const Distribution& distribution) {
  const auto alone = harmonic(MirroredVector<float>(size));
  auto shared = harmonic(DistributedVector<float>(size, world));
  shared.local().distribute(distribution);
  BOOST_CHECK_EQUAL(mirrored::reduce(shared, 0.5F, Op{}), mirrored::reduce(alone, 0.5F, Op{}));
  MirroredVector<float> expected(size);
  mirrored::inclusiveScan(expected, alone, Op{});
  mirrored::inclusiveScan(shared, shared, Op{});
  BOOST_CHECK_MESSAGE(sameBits(shared.allGather(), expected), "the scan of " << size);
  // The host reads one device's copy, and a map every one.
  DistributedVector<float> copy(size, world);
  mirrored::map(copy, std::identity{}, shared);
  BOOST_CHECK_MESSAGE(sameBits(copy.allGather(), expected), "the devices' scan of " << size);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(distributedSkeletons, World)

BOOST_AUTO_TEST_CASE(aMapHasGlobalIndicesAndSendsNothing) {
  DistributedVector<int> index(kShared, world);
  DistributedVector<int> found(kShared, world);
  const Ints table{4, 5, 6};
  wire() = {};
  mirrored::map(mirrored::tie(index, found), IndexAndLookUp{}, indices(kShared),
                mirrored::whole(table));
  BOOST_CHECK_EQUAL(wire().messages, 0U);
  BOOST_CHECK_EQUAL(wire().collectives, 1U);
  BOOST_CHECK_EQUAL(takeTraffic().down, 0U);
  CHECK_SAME(index.allGather(), counting(kShared));
  BOOST_CHECK_EQUAL(found.local().get(0), table[found.offset() % 3]);
}

BOOST_AUTO_TEST_CASE(aGridHasGlobalCoordinates) {
  for (const std::size_t rows : {1, 7, 33'001}) {
    DistributedGrid<int> grid({rows, 64}, world);
    mirrored::map(grid, RowMajor{}, indices(grid));
    CHECK_SAME(grid.allGather(), counting(rows * 64));
  }
}

BOOST_AUTO_TEST_CASE(reductionsAndScansGiveTheBitsOfOneProcess) {
  for (const std::size_t size : kSharedSizes) {
    for (const Distribution& local :
         {Distribution::blocks(), uneven(), Distribution::replicated()}) {
      checkSameBitsAsOneProcess<mirrored::Plus>(world, size, local);
      checkSameBitsAsOneProcess<Compound>(world, size, local);
    }
  }
}

BOOST_AUTO_TEST_CASE(blocksThatDoNotFitAreStreamedWithTheSameBits,
                     *boost::unit_test::precondition(withCopies)) {
  context.setMemoryLimit(20'000);
  checkSameBitsAsOneProcess<Compound>(world, kShared, uneven());
}

BOOST_AUTO_TEST_CASE(theOperatorNeedNotCommute) {
  for (const std::size_t size : kSharedSizes) {
    const std::vector<Affine> maps = randomMaps(size);
    const Affine init{3, 4};
    const DistributedVector<Affine> in = scattered(maps, world);
    DistributedVector<Affine> out(size, world);
    BOOST_CHECK(mirrored::reduce(in, init, Compose{}) ==
                std::accumulate(maps.begin(), maps.end(), init, Compose{}));
    mirrored::exclusiveScan(out, in, init, Compose{});
    std::vector<Affine> expected(size);
    std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), init, Compose{});
    CHECK_SAME(out.allGather(), expected);
  }
}

BOOST_AUTO_TEST_CASE(awkwardNumbersAreRightAcrossRanks) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  BOOST_CHECK_EQUAL(
      mirrored::reduce(scattered<float>({nan, 2, nan, 9, nan, 1}, world), nan, mirrored::Max{}), 9);

  DistributedVector<std::int64_t> offsets(4, world);
  mirrored::exclusiveScan(offsets, DistributedVector<int>(4, 1'000'000'000, world), 0);
  BOOST_CHECK_EQUAL(offsets.allGather().get(3), 3'000'000'000);

  const std::complex<float> z(3, 4);
  BOOST_CHECK_EQUAL(mirrored::reduce(DistributedVector<std::complex<float>>(10, z, world)),
                    10.F * z);
}

BOOST_AUTO_TEST_CASE(eachRankVerifiesItsBlock) {
  const auto checkReports = [](const auto& call, const std::string& text) {
    const Communicator verified(MPI_COMM_WORLD, contextWith("MIRRORED_VERIFY", "1", specOf(2)));
    DistributedVector<int> ones(1000, 1, verified);
    BOOST_CHECK_EXCEPTION((call(ones), verified.context().synchronize()), mirrored::WrongResult,
                          says(text));
    // Whoever failed after the ranks had begun tells the others in the next call.
    try {
      const DistributedVector<int> next(1, verified);
    } catch (const mirrored::WrongResult& error) {
      BOOST_CHECK(says("in the call before")(error));
    }
  };
  const std::size_t first = DistributedVector<int>(1000, world).offset();
  checkReports([](auto& v) { mirrored::map(v, Miscompiled{}, v); },
               "at index " + std::to_string(first) + ' ');
  checkReports([](auto& v) { static_cast<void>(mirrored::reduce(v, 0, Miscompiled{})); },
               "reduce: MIRRORED_VERIFY");
}

BOOST_AUTO_TEST_CASE(onlyPartialResultsTravel) {
  auto v = harmonic(DistributedVector<float>(kShared, world));
  MirroredVector<float> sum(1);
  takeTraffic();
  wire() = {};
  const float total = mirrored::reduce(v);
  mirrored::reduceInto(sum, v, 0.F);
  mirrored::inclusiveScan(v, v);
  CHECK_TRAFFIC();
  BOOST_CHECK_EQUAL(wire().messages, 0U);
  BOOST_CHECK_EQUAL(sum.get(0), total);
}

BOOST_AUTO_TEST_CASE(rowsAndColumnsReduceAsInOneProcess) {
  using Size = mirrored::Extents<2>;
  for (const Size size : {Size{0, 3}, Size{3, 0}, Size{1, 5}, Size{2, 1}, Size{301, 77}}) {
    const auto alone = harmonic(mirrored::MirroredGrid<float>(size));
    const auto shared = harmonic(DistributedGrid<float>(size, world));
    MirroredVector<float> expected(size[0]);
    DistributedVector<float> rows(size[0], world);
    mirrored::reduceRows(expected, alone, 1.F, Compound{});
    mirrored::reduceRows(rows, shared, 1.F, Compound{});
    BOOST_CHECK(sameBits(rows.allGather(), expected));

    expected.resize(size[1]);
    MirroredVector<float> columns(size[1]);
    mirrored::reduceColumns(expected, alone, 1.F, Compound{});
    mirrored::reduceColumns(columns, shared, 1.F, Compound{});
    BOOST_CHECK(sameBits(columns, expected));
  }
}

BOOST_AUTO_TEST_SUITE_END()
