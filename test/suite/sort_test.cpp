#include "keyed.hpp"

namespace keyed::sort_test {

/// Has no default constructor, and is ordered by its first byte.
template <std::size_t N>
struct Record {
  explicit Record(Chance& chance) {
    for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(chance.random());
  }

  unsigned char bytes[N];

  friend bool operator==(const Record&, const Record&) = default;
  MIRRORED_FN bool operator<(const Record& other) const { return bytes[0] < other.bytes[0]; }
};

template <std::size_t N>
std::vector<Record<N>> anyRecords(Chance& chance, std::size_t count) {
  std::vector<Record<N>> records;
  records.reserve(count);
  while (records.size() < count) records.emplace_back(chance);
  return records;
}

/// Sorts the keys alone, and with their positions, by the default order or by `less`.
template <class T, class... Less>
void checkBothSorts(Chance& chance, const std::vector<T>& keys, std::size_t limit, Less... less) {
  const std::vector<int> order = stableOrder(keys, less...);
  const std::vector<T> expected = serialGather(keys, order);
  MirroredVector<T> alone = placed(chance, keys);
  MirroredVector<T> paired = placed(chance, keys);
  Ints positions = placed(chance, counting(keys.size()));
  const Limited limited(limit);
  mirrored::sort(alone, less...);
  CHECK_SAME(alone.hostRead(), expected);
  mirrored::sortByKey(paired, positions, less...);
  CHECK_SAME(paired.hostRead(), expected);
  CHECK_SAME(positions.hostRead(), order);
}

template <class T, class... Less>
void checkSpecialNumbers(std::size_t count, std::size_t limit, Less... less) {
  using Limits = std::numeric_limits<T>;
  Chance chance(static_cast<unsigned>(count));
  const std::array<T, 7> special{0,
                                 1,
                                 Limits::denorm_min(),
                                 Limits::max(),
                                 Limits::infinity(),
                                 Limits::quiet_NaN(),
                                 static_cast<T>(std::nan("0x7000000000123"))};
  std::vector<T> keys = chance.values<T>(count, 1'000'000);
  for (T& key : keys) {
    key = chance.coin() ? key / 7 : special.at(chance.below(special.size()));
    if (chance.coin()) key = -key;
  }
  const std::vector<int> order = stableOrder(keys, NansLast<Less...>{});
  MirroredVector<T> alone = placed(chance, keys);
  MirroredVector<T> paired = placed(chance, keys);
  Ints positions(counting(count));
  const Limited limited(limit);
  mirrored::sort(alone, less...);
  CHECK_SAME(bitsOf(alone), bitsOf(serialGather(keys, order)));
  mirrored::sortByKey(paired, positions, less...);
  CHECK_SAME(bitsOf(paired), bitsOf(alone));
  CHECK_SAME(positions.hostRead(), order);
}

template <class T>
void checkWholeRangeOf() {
  Chance chance(sizeof(T));
  std::vector<T> keys(20'011);
  std::mt19937_64 random(1);
  for (T& key : keys) key = static_cast<T>(random());
  keys[5] = std::numeric_limits<T>::max();
  keys[9] = std::numeric_limits<T>::min();
  MirroredVector<T> v = placed(chance, keys);
  mirrored::sort(v);
  std::ranges::sort(keys);
  CHECK_SAME(v.hostRead(), keys);
}

template <std::size_t N>
void checkRecordsOf(std::size_t count, std::size_t limit) {
  Chance chance(static_cast<unsigned>(limit));
  const std::vector<Record<N>> records = anyRecords<N>(chance, count);
  MirroredVector<Record<N>> v = placed(chance, records);
  const Limited limited(limit);
  mirrored::sort(v);
  CHECK_SAME(v.hostRead(), serialGather(records, stableOrder(records)));
}

BOOST_FIXTURE_TEST_SUITE(sorting, Fresh)

BOOST_AUTO_TEST_CASE(agreesWithStableSortAtAnySizeShapeAndPlacement) {
  unsigned seed = 0;
  for (const std::size_t size : {0U, 1U, 2U, 33U, 1025U, 8193U, 40'009U}) {
    for (const Shape shape : kShapes) {
      BOOST_TEST_INFO_SCOPE(size << " elements, seed " << ++seed);
      Chance chance(seed);
      const std::size_t bound = chance.coin() ? 300 : 2'000'000'000;
      std::vector<int> keys = keysOf(chance, shape, size, bound);
      for (int& key : keys) key -= static_cast<int>(bound / 2);
      checkBothSorts(chance, keys, seed % 4 == 0 ? 100'000 : SIZE_MAX);
      checkBothSorts(chance, keys, seed % 4 == 1 ? 100'000 : SIZE_MAX, ByLastDigits{});
    }
  }
}

BOOST_AUTO_TEST_CASE(manyElementsAreSortedStably) {
  Chance chance(1);
  const std::vector<int> keys = keysOf(chance, Shape::skewed, many(), 1U << 30U);
  checkBothSorts(chance, keys, SIZE_MAX);
  checkBothSorts(chance, keys, SIZE_MAX, ByLastDigits{});
}

BOOST_AUTO_TEST_CASE(nansComeLastInTheirOldOrderAndZerosAreEqual) {
  for (const auto& [count, limit] :
       {std::pair{50U, SIZE_MAX}, {30'011U, SIZE_MAX}, {20'011U, std::size_t{100'000}}}) {
    BOOST_TEST_INFO_SCOPE(count << " elements");
    checkSpecialNumbers<float>(count, limit);
    checkSpecialNumbers<double>(count, limit);
    checkSpecialNumbers<float>(count, limit, std::ranges::less{});
    checkSpecialNumbers<float>(count, limit, std::greater<>{});
  }
}

BOOST_AUTO_TEST_CASE(integersMayHaveAnyWidthAndSign) {
  checkWholeRangeOf<std::uint8_t>();
  checkWholeRangeOf<std::int16_t>();
  checkWholeRangeOf<unsigned>();
  checkWholeRangeOf<std::int64_t>();
}

BOOST_AUTO_TEST_CASE(theStandardComparatorsAreStableToo) {
  Chance chance(2);
  checkBothSorts(chance, keysOf(chance, Shape::uniform, 20'011, 500), SIZE_MAX, std::greater<>{});
}

BOOST_AUTO_TEST_CASE(elementsMayHaveAnySizeAndNoDefaultConstructor) {
  for (const std::size_t limit : {SIZE_MAX, std::size_t{100'000}}) {
    checkRecordsOf<13>(10'007, limit);
    checkRecordsOf<300>(1201, limit);
  }
}

BOOST_AUTO_TEST_CASE(severalValuesAndRowsFollowTheirKeys) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::size_t count = seed == 0 ? 0 : chance.below(5000);
    const std::size_t width = 1 + chance.below(9);
    const std::vector<int> named = keysOf(chance, Shape::uniform, count, 100);
    const std::vector<Record<13>> records = anyRecords<13>(chance, count);
    Ints keys = placed(chance, named);
    MirroredVector<Record<13>> first = placed(chance, records);
    MirroredGrid<int> rows = gridOf(counting(count * width), count, width);
    chance.scatter(rows);
    const Limited limited(seed % 3 == 1 ? 50'000 : SIZE_MAX);
    mirrored::sortByKey(keys, first, rows);

    const std::vector<int> order = stableOrder(named);
    std::vector<int> expected(rows.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      expected[i] = order[i / width] * static_cast<int>(width) + static_cast<int>(i % width);
    CHECK_SAME(keys.hostRead(), serialGather(named, order));
    CHECK_SAME(first.hostRead(), serialGather(records, order));
    CHECK_SAME(rows.hostRead(), expected);
  }
}

BOOST_AUTO_TEST_CASE(slicesAndSpansAreSortedInPlace) {
  Chance chance(3);
  std::vector<int> expected = keysOf(chance, Shape::uniform, 50'000, 1'000'000);
  std::vector<int> memory = expected;
  Ints v(expected);
  v.distribute(uneven());
  mirrored::sort(v.slice(7, 40'001));
  mirrored::sort(mirrored::MirroredSpan(memory).slice(7, 40'001));
  std::sort(expected.begin() + 7, expected.begin() + 40'008);
  CHECK_SAME(v.hostRead(), expected);
  CHECK_SAME(memory, expected);

  Ints halves{3, 1, 2, 30, 10, 20};
  mirrored::sortByKey(halves.slice(0, 3), halves.slice(3, 3));
  CHECK_VALUES(halves, 1, 2, 3, 10, 20, 30);

  MirroredGrid<int> grid = gridOf<int>({9, 4, 3, 9, 2, 1}, 2, 3);
  mirrored::sort(grid.box({0, 1}, {2, 2}));
  CHECK_VALUES(grid, 9, 1, 2, 9, 3, 4);
}

BOOST_AUTO_TEST_CASE(eachElementCrossesAtMostOnceAndNotThroughTheHost) {
  const Context four(specOf(4));
  for (const Shape shape : kShapes) {
    BOOST_TEST_INFO_SCOPE("shape " << static_cast<int>(shape));
    Chance chance(4);
    const std::vector<int> named = keysOf(chance, shape, 70'001, 5000);
    Ints keys = onDevices(named, four);
    Ints positions = onDevices(counting(named.size()), four);
    takeTraffic(four);
    mirrored::sortByKey(keys, positions);
    const Traffic moved = takeTraffic(four);
    BOOST_CHECK_EQUAL(moved.up + moved.down, 0);
    const bool isSorted = shape == Shape::allEqual || shape == Shape::rising;
    BOOST_CHECK_LE(moved.across, isSorted ? 0 : 2 * named.size() * sizeof(int));

    // The result lies as the distribution says.
    deviceAdd(keys, 0), deviceAdd(positions, 0);
    BOOST_CHECK_EQUAL(takeTraffic(four), Traffic{});
    CHECK_SAME(positions.hostRead(), stableOrder(named));
  }
}

BOOST_AUTO_TEST_CASE(eightTimesTheLimitGoesUpAndDownTwice) {
  constexpr std::size_t kLimit = 256 * kKiB;
  std::vector<int> expected = hashedBelow(1U << 30U).stored(8 * kLimit / sizeof(int));
  Ints v(expected);
  context.setMemoryLimit(kLimit);
  mirrored::sort(v);
  for (int device = 0; device < devices; ++device)
    BOOST_CHECK_LE(context.allocatedBytes(device), kLimit);
  std::ranges::sort(expected);
  CHECK_SAME(v.hostRead(), expected);
  const Traffic moved = takeTraffic();
  BOOST_CHECK_LE(moved.up, 16 * kLimit);
  BOOST_CHECK_LE(moved.down, 16 * kLimit);
}

BOOST_AUTO_TEST_CASE(aTinyLimitTakesMorePasses) {
  Chance chance(5);
  for (const Shape shape : {Shape::uniform, Shape::oneHot}) {
    const std::vector<int> keys = keysOf(chance, shape, 10'007, 3000);
    checkBothSorts(chance, keys, 4000);
    checkBothSorts(chance, keys, 4000, ByLastDigits{});
  }
}

BOOST_AUTO_TEST_CASE(aComparatorThatIsNoOrderEndsAndInventsNoElement,
                     *boost::unit_test::precondition(offGpus)) {
  for (int kind = 0; kind < Disorder::kKinds; ++kind) {
    for (const auto& [count, limit] :
         {std::pair{20'011U, SIZE_MAX}, {5003U, std::size_t{20'000}}}) {
      BOOST_TEST_INFO_SCOPE("kind " << kind << ", limit " << limit);
      Chance chance(count);
      const std::vector<int> named = keysOf(chance, Shape::skewed, count, 1000);
      Ints keys(named);
      Ints positions(counting(count));
      keys.distribute(uneven());
      const Limited limited(limit);
      mirrored::sortByKey(keys, positions, Disorder{kind});
      const auto [least, greatest] = std::ranges::minmax(positions.hostRead());
      BOOST_REQUIRE(least >= 0 && greatest < std::ssize(named));
      CHECK_SAME(keys.hostRead(), serialGather(named, std::as_const(positions)));
    }
  }
}

BOOST_AUTO_TEST_CASE(aWrongCallChangesNothing) {
  Ints keys{3, 1, 2};
  Ints values{4, 5, 6};
  Ints longer(4);
  Ints foreign(3, Context("cpu"));
  MirroredGrid<int> twoRows({2, 3});
  BOOST_CHECK_EXCEPTION(mirrored::sortByKey(keys, longer), std::invalid_argument,
                        says("sortByKey"));
  BOOST_CHECK_THROW(mirrored::sortByKey(keys, twoRows), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::sortByKey(keys, foreign), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::sortByKey(keys, keys), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::sortByKey(keys, values, values), std::invalid_argument);
  BOOST_CHECK_THROW(mirrored::sortByKey(keys.slice(0, 2), keys.slice(1, 2)), std::invalid_argument);
  {
    const auto view = values.slice(2, 1).hostRead();
    BOOST_CHECK_THROW(mirrored::sort(values), AccessConflict);
    BOOST_CHECK_THROW(mirrored::sortByKey(keys, values), AccessConflict);
  }
  if (copies()) {
    context.setMemoryLimit(3);
    BOOST_CHECK_THROW(mirrored::sortByKey(keys, values), mirrored::OutOfMemory);
  }
  CHECK_VALUES(keys, 3, 1, 2);
  CHECK_VALUES(values, 4, 5, 6);
}

BOOST_AUTO_TEST_CASE(unqualifiedCallsOnIteratorsAreTheStandardOnes) {
  using namespace mirrored;
  std::vector<int> plain{2, 1, 2, 3};
  sort(plain.begin(), plain.end());
  plain.erase(unique(plain.begin(), plain.end()), plain.end());
  CHECK_VALUES(plain, 1, 2, 3);

  using namespace std;
  Ints v{2, 1, 2, 3};
  sort(v.begin(), v.end());
  v.erase(unique(v.begin(), v.end()), v.end());
  sort(v.data(), v.data() + 3, greater<>{});
  CHECK_VALUES(v, 3, 2, 1);
  CHECK_TRAFFIC();
  sort(v);
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::sort_test
