#include "keyed.hpp"
#include "world.hpp"

namespace keyed::mpi_test {

using mirrored::histogram;
using mirrored::reduceByIndex;
using mirrored::scatter;

/// A vector of these values, whose block each rank puts anywhere.
template <class T>
DistributedVector<T> shared(const std::vector<T>& values, const Communicator& world) {
  DistributedVector<T> vector = scattered(values, world);
  Chance(static_cast<unsigned>(values.size()) + static_cast<unsigned>(world.rank()))
      .scatter(vector.local());
  return vector;
}

template <class... Less>
void checkSorts(const std::vector<int>& named, const Communicator& world, std::size_t limit,
                Less... less) {
  const std::vector<int> order = stableOrder(named, less...);
  DistributedVector<int> alone = shared(named, world);
  DistributedVector<int> keys = shared(named, world);
  DistributedVector<int> positions = shared(counting(named.size()), world);
  const Limited limited(limit);
  mirrored::sort(alone, less...);
  CHECK_SAME(alone.allGather(), serialGather(named, order));
  mirrored::sortByKey(keys, positions, less...);
  CHECK_SAME(keys.allGather(), serialGather(named, order));
  CHECK_SAME(positions.allGather(), order);
}

using Check = std::function<void(Chance&, const std::vector<int>& named, std::size_t bins)>;

/// Tries each method, and fewer indices or bins than ranks.
void forEachIndex(const Check& check) {
  unsigned seed = 0;
  for (const auto& [count, bins] : {std::pair{0U, 4U},
                                    {1U, 1U},
                                    {2U, 5000U},
                                    {20'011U, 2U},
                                    {20'011U, 200U},
                                    {3001U, 1000U},
                                    {9001U, 5000U}}) {
    for (const Shape shape : {Shape::uniform, Shape::oneHot}) {
      BOOST_TEST_INFO_SCOPE(count << " into " << bins << ", seed " << ++seed);
      Chance chance(seed);
      check(chance, keysOf(chance, shape, count, bins), bins);
    }
  }
}

BOOST_FIXTURE_TEST_SUITE(distributedAlgorithms, World)

BOOST_AUTO_TEST_CASE(anySortAgreesWithStableSort) {
  unsigned seed = 0;
  for (const std::size_t size : {0U, 1U, 2U, 100U, 9001U}) {
    for (const Shape shape : kShapes) {
      BOOST_TEST_INFO_SCOPE(size << " elements, seed " << ++seed);
      Chance chance(seed);
      const std::vector<int> named = keysOf(chance, shape, size, chance.coin() ? 30 : 1'000'000);
      const std::size_t limit = seed % 5 == 0 ? 20'000 : SIZE_MAX;
      chance.coin() ? checkSorts(named, world, limit)
                    : checkSorts(named, world, limit, ByLastDigits{});
    }
  }
}

BOOST_AUTO_TEST_CASE(aComparatorThatIsNoOrderEndsAndInventsNoElement,
                     *boost::unit_test::precondition(offGpus)) {
  for (int kind = 0; kind < Disorder::kKinds; ++kind) {
    BOOST_TEST_INFO_SCOPE("kind " << kind);
    Chance chance(1);
    std::vector<int> named = keysOf(chance, Shape::skewed, 9001, 1'000'000);
    DistributedVector<int> keys = shared(named, world);
    mirrored::sort(keys, Disorder{kind});
    const Ints all = keys.allGather();
    std::ranges::sort(named);
    BOOST_CHECK(
        std::ranges::all_of(all, [&](int key) { return std::ranges::binary_search(named, key); }));
  }
}

BOOST_AUTO_TEST_CASE(nansComeLastAndRowsFollowTheirKeys) {
  const std::vector<float> numbers{kNan, 0.F, 2, -kNan, -0.F, -kInfinity, 0.F};
  DistributedVector<float> keys = scattered(numbers, world);
  DistributedGrid<int> rows({7, 2}, world);
  rows.scatter(counting(14));
  mirrored::sortByKey(keys, rows);
  CHECK_SAME(bitsOf(keys.allGather()),
             bitsOf(serialGather(numbers, stableOrder(numbers, NansLast<>{}))));
  CHECK_VALUES(rows.allGather(), 10, 11, 2, 3, 8, 9, 12, 13, 4, 5, 0, 1, 6, 7);
}

BOOST_AUTO_TEST_CASE(anyIndexAgreesWithASerialLoop) {
  forEachIndex([&](Chance& chance, const std::vector<int>& named, std::size_t bins) {
    const std::vector<Affine> maps = randomMaps(named.size());
    const DistributedVector<int> index = shared(named, world);
    const DistributedVector<Affine> values = shared(maps, world);
    DistributedVector<int> counts(bins, 9, world);
    Ints ordinaryCounts(bins, 9);
    DistributedVector<Affine> out(bins, world);
    Maps ordinary(bins);
    const Limited limited(chance.below(4) == 0 ? 60'000 : SIZE_MAX);

    histogram(counts, index), histogram(ordinaryCounts, index);
    CHECK_SAME(counts.allGather(), serialHistogram(bins, named));
    CHECK_SAME(ordinaryCounts, serialHistogram(bins, named));

    reduceByIndex(out, Affine{3, 4}, Compose{}, index, values);
    reduceByIndex(ordinary, Affine{3, 4}, Compose{}, index, values);
    auto expected = serialScatter(std::vector(bins, Affine{3, 4}), named, maps, Compose{});
    CHECK_SAME(out.allGather(), expected);
    CHECK_SAME(std::as_const(ordinary), expected);

    scatter(out, index, values, Compose{}), scatter(ordinary, index, values);
    CHECK_SAME(out.allGather(), serialScatter(expected, named, maps, Compose{}));
    CHECK_SAME(std::as_const(ordinary), serialScatter(expected, named, maps, TakeLast{}));
  });
}

BOOST_AUTO_TEST_CASE(floatsHaveTheBitsOfOneProcess) {
  const auto checkWith = [&](auto op, const std::vector<int>& named, std::size_t bins,
                             const std::vector<float>& rough) {
    const DistributedVector<int> index = shared(named, world);
    const DistributedVector<float> values = shared(rough, world);
    DistributedVector<float> out(bins, world);
    Floats alone(bins);
    reduceByIndex(out, 0.25F, op, index, values);
    reduceByIndex(alone, 0.25F, op, Ints(named), Floats(rough));
    CHECK_SAME(bitsOf(out.allGather()), bitsOf(alone));
    scatter(out, index, values, op);
    scatter(alone, Ints(named), Floats(rough), op);
    CHECK_SAME(bitsOf(out.allGather()), bitsOf(alone));
  };
  forEachIndex([&](Chance& chance, const std::vector<int>& named, std::size_t bins) {
    std::vector<float> rough = roughFloats(chance, named.size());
    if (!rough.empty()) rough.back() *= 1e-20F;  // only the last rank sees this exponent
    checkWith(Plus{}, named, bins, rough);
    checkWith(OwnSum{}, named, bins, rough);
  });
}

BOOST_AUTO_TEST_CASE(rowsAreScatteredAndAnIndexMayBeComputed) {
  for (const std::size_t count : {5U, 500U}) {
    const Pattern index = hashedBelow(8);
    const std::vector<float> values = counting<float>(count * 3);
    DistributedGrid<float> rows({count, 3}, world);
    rows.scatter(values);
    DistributedGrid<float> table({8, 3}, 1.F, world);
    scatter(table, scattered(index.stored(count), world), rows, Plus{});
    CHECK_SAME(table.allGather(),
               serialScatter(std::vector(24, 1.F), index.stored(count), values, Plus{}, 3));
    DistributedVector<int> counts(8, world);
    histogram(counts, index.computed(count));
    CHECK_SAME(counts.allGather(), serialHistogram(8, index.stored(count)));
  }
}

BOOST_AUTO_TEST_CASE(sortedKeysAndTheValuesOfFewBinsDoNotTravel) {
  DistributedVector<int> keys = scattered(Pattern{.shift = 13}.stored(kShared), world);
  Ints counts(16);
  wire() = {};
  mirrored::sort(keys);
  histogram(counts, keys);
  BOOST_CHECK_LT(wire().bytes, 16 * kKiB);
  BOOST_CHECK_EQUAL(counts.get(3), 8192);
}

BOOST_AUTO_TEST_CASE(extremesHaveGlobalIndices) {
  const DistributedVector<float> v = scattered<float>({kNan, kNan, 3, 9, -1, 9, -1}, world);
  const auto [value, index] = mirrored::argMin(v);
  BOOST_CHECK(value == -1 && index == 4);
  BOOST_CHECK_EQUAL(mirrored::argMax(v).index, 3);
  BOOST_CHECK_EQUAL(mirrored::argMax(scattered<float>({5}, world)).value, 5);
  BOOST_CHECK_EQUAL(mirrored::argMax(scattered<float>({}, world)).index, 0);
}

BOOST_AUTO_TEST_CASE(aBadIndexOnOneRankThrowsOnAll) {
  for (const std::size_t bins : {12U, 5000U}) {
    DistributedVector<int> out(bins, 5, world);
    Ints ordinary(bins, 5);
    const DistributedVector<int> index = scattered<int>({0, 1, 2, 3, 4, 7777}, world);
    BOOST_CHECK_EXCEPTION(histogram(out, index), std::out_of_range, says("index 7777"));
    BOOST_CHECK_EXCEPTION(histogram(ordinary, index), std::out_of_range, says("index 7777"));
    BOOST_CHECK_EXCEPTION(scatter(out, index, index), std::out_of_range, says("index 7777"));
    CHECK_SAME(out.allGather(), std::vector(bins, 5));
    CHECK_SAME(ordinary, std::vector(bins, 5));
  }
}

BOOST_AUTO_TEST_CASE(aWrongCallThrowsOnAll) {
  DistributedVector<int> keys = scattered<int>({2, 1, 0, 3}, world);
  DistributedVector<int> longer(5, world);
  BOOST_CHECK_THROW(mirrored::sortByKey(keys, longer), std::invalid_argument);
  BOOST_CHECK_THROW(histogram(keys, keys), std::invalid_argument);
  BOOST_CHECK_THROW(scatter(longer, keys, Ints(4)), std::invalid_argument);
  {
    const auto view = (isLast ? keys : longer).local().hostRead();
    BOOST_CHECK_THROW(mirrored::sort(keys), AccessConflict);
  }
  CHECK_VALUES(keys.allGather(), 2, 1, 0, 3);
}

BOOST_AUTO_TEST_CASE(callsThatDifferThrowOnAll) {
  DistributedVector<int> keys = scattered<int>({2, 1, 0, 3}, world);
  DistributedVector<int> a(4, world);
  DistributedVector<int> b(4, world);
  const auto sortByEither = [&] {
    isLast ? mirrored::sortByKey(keys, a, b) : mirrored::sortByKey(keys, b);
  };
  const auto countEither = [&] { histogram(a, constant(1).computed(isLast ? 400 : 100)); };
  if (world.size() == 1) {
    countEither();
    CHECK_VALUES(a.allGather(), 0, 400, 0, 0);
    return;
  }
  BOOST_CHECK_EXCEPTION(sortByEither(), std::invalid_argument, says("calls differ"));
  BOOST_CHECK_EXCEPTION(countEither(), std::invalid_argument, says("calls differ"));
}

BOOST_AUTO_TEST_CASE(noRankHasWrittenIfOneThrowsOutOfMemory) {
  const DistributedVector<int> index(1, 0, world);
  const DistributedVector<float> values(1, 1.F, world);
  for (std::size_t limit = 8; limit <= 120; limit += 16) {
    DistributedVector<float> out(50, 7.F, world);
    float others = 0;
    try {
      const Limited limited(world.rank() == 0 ? limit : SIZE_MAX);
      reduceByIndex(out, 0.F, OwnSum{}, index, values);
    } catch (const mirrored::OutOfMemory&) {
      others = 7;
    }
    CHECK_SAME(out.allGather().slice(1, 49), std::vector(49, others));
  }
}

BOOST_AUTO_TEST_CASE(theOtherAlgorithmsRefuseDistributedInputs) {
  const DistributedVector<int> zeros(4, world);
  const auto hidden = mirrored::mapped(Same{}, zeros);
  const Ints ordinary(4);
  Ints out(4);
  Ints other;
  BOOST_CHECK_THROW(mirrored::reduceByKey(out, other, hidden, hidden), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::inclusiveScanByKey(out, hidden, hidden), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::lowerBound(out, ordinary, hidden), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::expand(out, ordinary, ordinary, hidden), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::mpi_test
