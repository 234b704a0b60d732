#include "keyed.hpp"

namespace keyed::by_index_test {

using mirrored::histogram;
using mirrored::reduceByIndex;
using mirrored::scatter;

struct Sizes {
  std::size_t count;
  std::size_t bins;
};

/// For each method. The choice changes at 4,096 bins, and at 16 and 64 indices for each bin.
constexpr Sizes kSizes[] = {{0, 0},         {0, 5},         {1, 1},         {1, 5000},
                            {1000, 7},      {20'011, 100},  {9001, 4096},   {9001, 4097},
                            {65'700, 4100}, {20'011, 4100}, {700, 100'003}, {18'900, 300}};

/// An index, and how it is to be tried.
struct Trial {
  Trial(unsigned seed, Sizes sizes, Shape shape)
      : chance(seed),
        count(sizes.count),
        bins(sizes.bins),
        named(keysOf(chance, shape, count, std::max<std::size_t>(bins, 1))),
        index(placed(chance, named)),
        limit(seed % 4 == 0 ? 100'000 : SIZE_MAX) {}

  Chance chance;
  std::size_t count;
  std::size_t bins;
  std::vector<int> named;
  Ints index;
  std::size_t limit;
};

/// Tries each of the sizes with three of the shapes, which `seed` chooses.
void forEachTrial(unsigned seed, const std::function<void(Trial&)>& check) {
  for (const Sizes sizes : kSizes) {
    for (int k = 0; k < 3; ++k) {
      BOOST_TEST_INFO_SCOPE(sizes.count << " into " << sizes.bins << ", seed " << ++seed);
      Trial trial(seed, sizes, kShapes.at((seed + seed / 6) % kShapes.size()));
      check(trial);
    }
  }
}

template <class T, class Op>
void checkReduceByIndex(Trial& t, const std::vector<T>& values, T init, Op op) {
  MirroredVector<T> out = placed(t.chance, std::vector<T>(t.bins));
  const MirroredVector<T> in = placed(t.chance, values);
  const Limited limited(t.limit);
  reduceByIndex(out, init, op, t.index, in);
  CHECK_SAME(out.hostRead(), serialScatter(std::vector<T>(t.bins, init), t.named, values, op));
}

template <class T, class... Op>
void checkScatter(Trial& t, const std::vector<T>& old, const std::vector<T>& values, Op... op) {
  MirroredVector<T> out = placed(t.chance, old);
  const MirroredVector<T> in = placed(t.chance, values);
  const Limited limited(t.limit);
  scatter(out, t.index, in, op...);
  const auto fold = std::get<0>(std::tuple(op..., TakeLast{}));
  CHECK_SAME(out.hostRead(), serialScatter(old, t.named, values, fold));
}

std::vector<int> signedValues(Trial& t) {
  std::vector<int> values = t.chance.values<int>(t.count, 1000);
  for (int& x : values) x -= 500;
  return values;
}

/// Values whose exact sums are known. Neighbouring bins are 30 orders of magnitude apart.
template <class T>
struct KnownSums {
  explicit KnownSums(Trial& t) : sums(t.bins), errors(t.bins) {
    constexpr int kDigits = std::numeric_limits<T>::digits;
    const auto scaleOf = [](std::size_t bin) { return bin % 2 == 0 ? T{0x1p-90} : T{0x1p10}; };
    std::vector<__int128> exact(t.bins);
    std::mt19937_64 random(t.count);
    for (const int named : t.named) {
      const auto bin = static_cast<std::size_t>(named);
      const std::int64_t digits = static_cast<std::int64_t>(random()) >> (64 - kDigits);
      const std::int64_t power = std::int64_t{1} << (random() % 40);
      exact[bin] += __int128{digits} * power;
      values.push_back(static_cast<T>(digits) * static_cast<T>(power) * scaleOf(bin));
      errors[bin] += std::abs(values.back()) * std::numeric_limits<T>::epsilon();
    }
    const std::vector<int> counts = serialHistogram(t.bins, t.named);
    for (std::size_t bin = 0; bin < t.bins; ++bin) {
      sums[bin] = static_cast<T>(exact[bin]) * scaleOf(bin);
      errors[bin] *= static_cast<T>(counts[bin]);
    }
  }

  std::vector<T> values;
  std::vector<T> sums;    // rounded once
  std::vector<T> errors;  // what a serial loop may be off by
};

template <class T>
void checkSums(Trial& t) {
  const KnownSums<T> known(t);
  const MirroredVector<T> values = placed(t.chance, known.values);
  MirroredVector<T> out = placed(t.chance, std::vector<T>(t.bins, 9));
  const Limited limited(t.limit);
  reduceByIndex(out, T{0}, Plus{}, t.index, values);
  const auto sums = out.hostRead();
  if (t.bins <= 4096 || t.count >= 16 * t.bins) CHECK_SAME(sums, known.sums);
  std::size_t inaccurate = 0;
  for (std::size_t bin = 0; bin < t.bins; ++bin)
    inaccurate += std::abs(sums[bin] - known.sums[bin]) <= known.errors[bin] ? 0 : 1;
  BOOST_CHECK_EQUAL(inaccurate, 0);
}

/// The sum of each list, from one call with `bins` bins in which the lists are interleaved.
template <class T>
std::vector<T> sumsOf(const std::vector<std::vector<T>>& lists, std::size_t bins, T init,
                      const Distribution& distribution) {
  Ints index;
  MirroredVector<T> values;
  for (std::size_t k = 0; k < 3; ++k) {
    for (std::size_t bin = 0; bin < lists.size(); ++bin) {
      if (k < lists[bin].size())
        index.push_back(static_cast<int>(bin)), values.push_back(lists[bin][k]);
    }
  }
  index.distribute(distribution), values.distribute(distribution);
  MirroredVector<T> out(bins);
  reduceByIndex(out, init, Plus{}, index, values);
  return {out.cbegin(), out.cbegin() + std::ssize(lists)};
}

template <class T>
void checkSpecialSums(const Distribution& distribution) {
  constexpr T kInf = std::numeric_limits<T>::infinity();
  constexpr T kTiny = std::numeric_limits<T>::denorm_min();
  constexpr T kMax = std::numeric_limits<T>::max();
  constexpr T kEven = 2 / std::numeric_limits<T>::epsilon();  // from here the step is 2
  for (const std::size_t bins : {8U, 5000U}) {
    BOOST_TEST_INFO_SCOPE(bins << " bins");
    const std::vector<T> sums =
        sumsOf<T>({{kInf, 1}, {-kInf, 5, -kInf}, {kTiny, kTiny, kTiny}, {kMax, kMax}, {1, 2}, {}},
                  bins, 0, distribution);
    CHECK_SAME(sums, (std::vector<T>{kInf, -kInf, 3 * kTiny, kInf, 3, 0}));
    const std::vector<T> nans =
        sumsOf<T>({{1, kNan, 2}, {kInf, 1, -kInf}, {kInf, -kNan}, {4}}, bins, 1, distribution);
    BOOST_CHECK(std::isnan(nans[0]) && std::isnan(nans[1]) && std::isnan(nans[2]) && nans[3] == 5);
  }
  const std::vector<T> exact = sumsOf<T>(
      {{kMax, kMax, -kMax}, {kMax, kTiny, -kMax}, {kEven, 1}, {kEven, 1, kTiny}, {-kEven, -2, -1}},
      5, 0, distribution);
  CHECK_SAME(exact, (std::vector<T>{kMax, kTiny, kEven, kEven + 2, -kEven - 4}));
  CHECK_SAME(sumsOf<T>({{kEven, 1}, {}}, 2, 1, distribution), (std::vector<T>{kEven, 1}));
}

template <class Op>
std::vector<std::uint32_t> bitsOfSums(const Context& context, const Distribution& distribution,
                                      const Trial& t, const std::vector<float>& rough) {
  Ints index(t.named, context);
  Floats values(rough, context);
  Floats out(t.bins, context);
  index.distribute(distribution), values.distribute(distribution), out.distribute(distribution);
  reduceByIndex(out, 0.25F, Op{}, index, values);
  if constexpr (std::same_as<Op, Plus>) scatter(out, index, values, Plus{});
  return bitsOf(out);
}

template <class Op>
void checkSameBits(Sizes sizes, const Context& reference) {
  Trial t(1, sizes, Shape::skewed);
  const std::vector<float> rough = roughFloats(t.chance, t.count);
  const auto expected = bitsOfSums<Op>(reference, Distribution::blocks(), t, rough);
  const Context& context = Context::global();
  for (const std::size_t limit : {SIZE_MAX, SIZE_MAX, std::size_t{70'000}}) {
    BOOST_TEST_INFO_SCOPE(t.count << " into " << t.bins << ", limit " << limit);
    const Limited limited(limit);
    CHECK_SAME(bitsOfSums<Op>(context, t.chance.distribution(context.deviceCount()), t, rough),
               expected);
  }
}

template <class T, class Op>
void checkRows(Trial& t, const std::vector<T>& old, const std::vector<T>& values, T init, Op op) {
  const std::size_t width = old.size() / t.bins;
  MirroredGrid<T> out = gridOf(old, t.bins, width);
  MirroredGrid<T> rows = gridOf(values, t.count, width);
  t.chance.scatter(out), t.chance.scatter(rows);
  const Limited limited(t.limit);
  scatter(out, t.index, rows, op);
  const std::vector<T> folded = serialScatter(old, t.named, values, op, width);
  CHECK_SAME(out.hostRead(), folded);
  reduceByIndex(out, init, op, t.index, rows);
  CHECK_SAME(out.hostRead(),
             serialScatter(std::vector<T>(old.size(), init), t.named, values, op, width));
}

BOOST_FIXTURE_TEST_SUITE(byIndex, Fresh)

BOOST_AUTO_TEST_CASE(aHistogramAgreesWithASerialLoop) {
  forEachTrial(0, [](Trial& t) {
    Ints counts = placed(t.chance, std::vector<int>(t.bins, 9));
    const Limited limited(t.limit);
    histogram(counts, t.index);
    CHECK_SAME(counts.hostRead(), serialHistogram(t.bins, t.named));
  });
}

BOOST_AUTO_TEST_CASE(sumsAndExtremesOfIntegersAgreeWithASerialLoop) {
  forEachTrial(100, [](Trial& t) {
    const std::vector<int> values = signedValues(t);
    checkReduceByIndex(t, values, 7, Plus{});
    t.chance.coin() ? checkReduceByIndex(t, values, 100, mirrored::Min{})
                    : checkReduceByIndex(t, values, -100, mirrored::Max{});
  });
}

BOOST_AUTO_TEST_CASE(anOperatorNeedNotCommute) {
  forEachTrial(201, [](Trial& t) {
    checkReduceByIndex(t, randomMaps(t.count), Affine{3, 4}, Compose{});
    checkScatter(t, randomMaps(t.bins), randomMaps(t.count), Compose{});
  });
}

BOOST_AUTO_TEST_CASE(binsMayEndAnywhereInATile) {
  Trial t(1, {0, 9000}, Shape::uniform);
  t.named = awkwardRuns(t.chance);
  std::ranges::shuffle(t.named, t.chance.random);
  t.count = t.named.size();
  t.index = Ints(t.named);
  checkReduceByIndex(t, randomMaps(t.count), Affine{3, 4}, Compose{});
  checkScatter(t, counting(t.bins), counting(t.count));
  checkSums<float>(t);
}

BOOST_AUTO_TEST_CASE(theLastValueWinsOrAllAreFoldedIn) {
  forEachTrial(302, [](Trial& t) {
    checkScatter(t, counting(t.bins), counting(t.count));
    checkScatter(t, counting(t.bins), signedValues(t), Plus{});
  });
}

BOOST_AUTO_TEST_CASE(sumsAreAccurateInBinsThirtyOrdersOfMagnitudeApart) {
  forEachTrial(403, [](Trial& t) { t.chance.coin() ? checkSums<float>(t) : checkSums<double>(t); });
}

BOOST_AUTO_TEST_CASE(manyValuesGoIntoSmallAndLargeTables) {
  for (const std::size_t bins : {std::size_t{200}, many() / 16 + 2000, many() / 16}) {
    BOOST_TEST_INFO_SCOPE(bins << " bins");
    Trial t(1, {many(), bins}, bins == 200 ? Shape::oneHot : Shape::uniform);
    checkSums<float>(t);
    checkReduceByIndex(t, signedValues(t), 0, Plus{});
    if (bins == 200) checkReduceByIndex(t, randomMaps(t.count), Affine{1, 0}, Compose{});
  }
}

BOOST_AUTO_TEST_CASE(aTableThatDoesNotFitIsDoneInWindows) {
  Trial t(1, {40'009, 2400}, Shape::uniform);
  t.limit = 16'000;
  checkSums<double>(t);
  checkScatter(t, counting(t.bins), signedValues(t), Plus{});
}

BOOST_AUTO_TEST_CASE(sumsKeepNansInfinitiesAndDenormalsAndAreRoundedOnce) {
  checkSpecialSums<float>(uneven());
  checkSpecialSums<double>(uneven());
}

BOOST_AUTO_TEST_CASE(aScatterKeepsTheBitsOfWhatItDoesNotName) {
  for (const std::size_t count : {1U, 1000U}) {
    Floats out{-0.F, 0.5F, -kNan};
    scatter(out, Ints(count, 1), Floats(count, 2.F), Plus{});
    CHECK_SAME(bitsOf(out), bitsOf(std::vector{-0.F, 2 * static_cast<float>(count) + 0.5F, -kNan}));
  }
}

BOOST_AUTO_TEST_CASE(anyDevicesSplitAndLimitGiveTheSameBits) {
  const Context cpu("cpu");
  const Context one(specOf(1));
  for (const Sizes sizes : {Sizes{70'001, 50}, {30'011, 3000}, {30'011, 9000}}) {
    checkSameBits<Plus>(sizes, cpu);
    checkSameBits<OwnSum>(sizes, one);
  }
}

BOOST_AUTO_TEST_CASE(anIndexOfAGridNamesARow) {
  unsigned seed = 0;
  for (const Sizes sizes : {Sizes{0, 3}, {1, 1}, {3001, 10}, {3001, 150}, {300, 3001}}) {
    for (const std::size_t width : {1U, 3U, 16U}) {
      BOOST_TEST_INFO_SCOPE(sizes.count << " into " << sizes.bins << ", seed " << ++seed);
      Trial t(seed, sizes, kShapes.at(seed % 4));
      const std::vector<float> old = counting<float>(t.bins * width);
      const std::vector<float> values = t.chance.values<float>(t.count * width);
      checkRows(t, old, values, 0.5F, Plus{});
      checkRows(t, randomMaps(old.size()), randomMaps(values.size()), Affine{3, 4}, Compose{});
      MirroredGrid<float> out = gridOf(old, t.bins, width);
      t.chance.scatter(out);
      scatter(out, t.index, gridOf(values, t.count, width));
      CHECK_SAME(out.hostRead(), serialScatter(old, t.named, values, TakeLast{}, width));
    }
  }
}

BOOST_AUTO_TEST_CASE(indicesAndValuesMayBeComputed) {
  constexpr std::size_t kCount = 40'009;
  const Pattern values = hashedBelow(1024);
  for (const std::size_t bins : {64U, 8192U}) {
    const Pattern index{7, 2, bins - 1};
    const std::vector<int> named = index.stored(kCount);
    Ints out(bins);
    out.distribute(uneven());
    reduceByIndex(out, 1, Plus{}, index.computed(kCount), values.computed(kCount));
    CHECK_SAME(out.hostRead(),
               serialScatter(std::vector<int>(bins, 1), named, values.stored(kCount), Plus{}));
    histogram(out, index.computed(kCount));
    CHECK_SAME(out.hostRead(), serialHistogram(bins, named));
  }
}

BOOST_AUTO_TEST_CASE(rowsMayBeGatheredOrABoxAndTheOutputASlice) {
  const MirroredGrid<int> table = gridOf(counting(12), 3, 4);
  MirroredGrid<int> out({3, 4}, -1);
  scatter(out.rows(1, 2), Ints{1, 0}, mirrored::gathered(table, Ints{0, 2}));
  CHECK_VALUES(out, -1, -1, -1, -1, 8, 9, 10, 11, 0, 1, 2, 3);
  MirroredGrid<int> narrow({2, 2});
  scatter(narrow, Ints{1, 0, 1}, table.box({0, 1}, {3, 2}));
  CHECK_VALUES(narrow, 5, 6, 9, 10);
  histogram(narrow, Ints{3, 0, 3});
  CHECK_VALUES(narrow, 1, 0, 0, 2);
}

BOOST_AUTO_TEST_CASE(theOutputMayBeABox) {
  MirroredGrid<int> out({3, 3}, -1);
  histogram(out.box({1, 1}, {2, 2}), Ints{3, 0, 3});
  CHECK_VALUES(out, -1, -1, -1, -1, 1, 0, -1, 0, 2);
  scatter(out.box({0, 0}, {3, 2}), Ints{2}, gridOf<int>({7, 8}, 1, 2));
  CHECK_VALUES(out, -1, -1, -1, -1, 1, 0, 7, 8, 2);
}

BOOST_AUTO_TEST_CASE(aBadIndexIsNamedAndNothingIsWritten) {
  constexpr std::size_t kCount = 20'011;
  const Ints values(kCount, 1);
  for (const auto& [bins, bad] : {std::pair{10U, 10}, {10U, -3}, {9000U, 12'345}, {9000U, -3}}) {
    BOOST_TEST_INFO_SCOPE(bins << " bins");
    Ints index(kCount, 2);
    index[kCount - 2] = bad;
    Ints out(bins, 5);
    index.distribute(uneven()), out.distribute(uneven());
    const Limited limited(bad < 0 ? 30'000 : SIZE_MAX);
    const auto names = says("index " + std::to_string(bad) + " is out of range");
    BOOST_CHECK_EXCEPTION(histogram(out, index), std::out_of_range, names);
    BOOST_CHECK_EXCEPTION(reduceByIndex(out, 0, Plus{}, index, values), std::out_of_range, names);
    BOOST_CHECK_EXCEPTION(scatter(out, index, values), std::out_of_range, names);
    BOOST_CHECK_EXCEPTION(scatter(out, index, values, Plus{}), std::out_of_range, names);
    BOOST_CHECK_EXCEPTION(histogram(out, constant(bad).computed(9)), std::out_of_range, names);
    CHECK_SAME(out.hostRead(), std::vector<int>(bins, 5));
  }
  Ints none;
  BOOST_CHECK_THROW(histogram(none, Ints{0}), std::out_of_range);
  MirroredGrid<int> rows({2, 3});
  BOOST_CHECK_EXCEPTION(scatter(rows, Ints{2}, MirroredGrid<int>({1, 3})), std::out_of_range,
                        says("index 2"));
}

BOOST_AUTO_TEST_CASE(aWrongCallLeavesTheOutputAlone) {
  Ints out{2, 0, 1};
  const Ints in{0, 1, 2};
  BOOST_CHECK_EXCEPTION(histogram(out, out), std::invalid_argument, says("overlaps"));
  BOOST_CHECK_EXCEPTION(scatter(out, in, out), std::invalid_argument, says("overlaps"));
  BOOST_CHECK_EXCEPTION(reduceByIndex(out.slice(0, 2), 0, Plus{}, out.slice(1, 2), in.slice(0, 2)),
                        std::invalid_argument, says("overlaps"));
  BOOST_CHECK_EXCEPTION(scatter(out, in, Ints(4)), std::invalid_argument, says("scatter"));
  BOOST_CHECK_THROW(histogram(out, Ints(1, Context("cpu"))), std::invalid_argument);
  MirroredGrid<int> rows({3, 2});
  BOOST_CHECK_THROW(scatter(rows, in, MirroredGrid<int>({3, 3})), std::invalid_argument);
  BOOST_CHECK_THROW(scatter(rows, in, MirroredGrid<int>({2, 2})), std::invalid_argument);
  {
    const auto view = out.slice(2, 1).hostRead();
    BOOST_CHECK_THROW(histogram(out, in), AccessConflict);
    BOOST_CHECK_THROW(scatter(out, in, in), AccessConflict);
  }
  if (copies()) {
    context.setMemoryLimit(3);
    BOOST_CHECK_THROW(histogram(out, in), mirrored::OutOfMemory);
    BOOST_CHECK_THROW(scatter(out, in, in), mirrored::OutOfMemory);
  }
  CHECK_VALUES(out, 2, 0, 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::by_index_test
