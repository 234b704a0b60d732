#include "keyed.hpp"

namespace keyed::by_key_test {

using mirrored::inclusiveScanByKey;
using mirrored::reduceByKey;

struct SameTens {
  MIRRORED_FN bool operator()(int a, int b) const { return a / 10 == b / 10; }
};

/// Keys in runs, some as long as `longest`. The same few keys come again and again.
std::vector<int> runsOf(Chance& chance, std::size_t count, std::size_t longest) {
  std::vector<int> keys;
  for (int key = 0; keys.size() < count; key = (key + 7) % 30) {
    const std::size_t most = chance.below(4) == 0 ? longest : std::min<std::size_t>(longest, 3);
    keys.resize(std::min(count, keys.size() + 1 + chance.below(most)), key);
  }
  return keys;
}

template <class T, class Op>
std::vector<T> serialScan(const std::vector<int>& keys, std::vector<T> values, Op op) {
  for (std::size_t i = 1; i < keys.size(); ++i) {
    if (keys[i] == keys[i - 1]) values[i] = op(values[i - 1], values[i]);
  }
  return values;
}

/// The last of the values of each run.
template <class T>
std::vector<T> endsOf(const std::vector<int>& keys, const std::vector<T>& values) {
  std::vector<T> ends;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i + 1 == keys.size() || keys[i] != keys[i + 1]) ends.push_back(values[i]);
  }
  return ends;
}

using Check = std::function<void(Chance&, const std::vector<int>& keys, std::size_t limit)>;

/// Tries keys that all differ, short runs, runs that span devices and chunks, and one run.
void forEachKindOfRuns(const Check& check) {
  unsigned seed = 0;
  for (const std::size_t count : {0U, 1U, 2U, 33U, 1025U, 8193U, 50'021U}) {
    for (const std::size_t longest : {1U, 5U, 300U, 30'000U, 0U}) {
      BOOST_TEST_INFO_SCOPE(count << " elements, seed " << ++seed);
      Chance chance(seed);
      check(chance, longest == 0 ? std::vector<int>(count, 4) : runsOf(chance, count, longest),
            seed % 3 == 1 ? 3000 + count : SIZE_MAX);
    }
  }
  Chance chance(0);
  check(chance, runsOf(chance, many(), 20'000), SIZE_MAX);
}

template <class... Equal>
void checkUnique(Chance& chance, std::vector<int> keys, std::size_t limit, Equal... equal) {
  Ints v = placed(chance, keys);
  const Limited limited(limit);
  keys.erase(std::unique(keys.begin(), keys.end(), equal...), keys.end());
  BOOST_CHECK_EQUAL(mirrored::unique(v, equal...), keys.size());
  CHECK_SAME(v.hostRead(), keys);
}

BOOST_FIXTURE_TEST_SUITE(byKey, Fresh)

BOOST_AUTO_TEST_CASE(uniqueAgreesWithTheStandardLibrary) {
  forEachKindOfRuns([](Chance& chance, const std::vector<int>& keys, std::size_t limit) {
    checkUnique(chance, keys, limit);
    checkUnique(chance, keys, limit, SameTens{});
  });
}

BOOST_AUTO_TEST_CASE(aReductionKeepsTheOrderWithinEachRun) {
  forEachKindOfRuns([](Chance& chance, const std::vector<int>& named, std::size_t limit) {
    const std::vector<Affine> maps = randomMaps(named.size());
    Ints keys = placed(chance, named);
    Maps values = placed(chance, maps);
    Ints otherKeys = placed<int>(chance, {1, 2, 3});
    Maps otherValues = placed<Affine>(chance, {});
    Ints& outKeys = chance.coin() ? keys : otherKeys;
    Maps& outValues = chance.coin() ? values : otherValues;
    const Limited limited(limit);
    const std::vector<int> expected = endsOf(named, named);
    BOOST_CHECK_EQUAL(reduceByKey(outKeys, outValues, keys, values, Compose{}), expected.size());
    CHECK_SAME(outKeys.hostRead(), expected);
    CHECK_SAME(outValues.hostRead(), endsOf(named, serialScan(named, maps, Compose{})));
  });
}

BOOST_AUTO_TEST_CASE(aScanRestartsAtEachRun) {
  forEachKindOfRuns([](Chance& chance, const std::vector<int>& named, std::size_t limit) {
    const std::vector<Affine> maps = randomMaps(named.size());
    const Ints keys = placed(chance, named);
    Maps values = placed(chance, maps);
    Maps other = placed(chance, std::vector<Affine>(maps.size()));
    Maps& out = chance.coin() ? values : other;
    const Limited limited(limit);
    inclusiveScanByKey(out, keys, values, Compose{});
    CHECK_SAME(out.hostRead(), serialScan(named, maps, Compose{}));
  });
}

BOOST_AUTO_TEST_CASE(eachRunHasTheBitsOfReduce) {
  std::vector<std::size_t> lengths = counting<std::size_t>(40);
  lengths.insert(lengths.end(), kAwkwardSizes.begin(), kAwkwardSizes.end() - 2);
  std::erase(lengths, 0);
  std::vector<int> named;
  for (std::size_t k = 0; k < lengths.size(); ++k)
    named.insert(named.end(), lengths[k], static_cast<int>(k));
  Chance chance(1);
  Ints keys(named);
  Floats values(roughFloats(chance, named.size()));
  std::vector<float> expected;
  for (std::size_t k = 0, first = 0; k < lengths.size(); first += lengths[k++])
    expected.push_back(mirrored::reduce(values.slice(first, lengths[k])));
  for (const std::size_t limit : {SIZE_MAX, SIZE_MAX, std::size_t{50'000}}) {
    context.setMemoryLimit(limit);
    Ints outKeys;
    Floats sums;
    reduceByKey(outKeys, sums, keys, values);
    CHECK_SAME(bitsOf(sums), bitsOf(expected));
    keys.distribute(uneven()), values.distribute(uneven());
  }
}

BOOST_AUTO_TEST_CASE(runsMayEndAnywhereInATileAndOutputsHaveHadAnySize) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::vector<int> named = awkwardRuns(chance);
    const std::vector<Affine> maps = randomMaps(named.size());
    const std::size_t runs = static_cast<std::size_t>(named.back()) + 1;
    const std::size_t old =
        std::array<std::size_t, 6>{0, 1, runs / 2 - 1, runs / 2, runs, 9000}.at(seed);
    const Ints keys(named);
    Ints outKeys(old, -1);
    Maps composed(old);
    reduceByKey(outKeys, composed, keys, Maps(maps), Compose{});
    CHECK_SAME(outKeys.hostRead(), counting(runs));
    CHECK_SAME(composed.hostRead(), endsOf(named, serialScan(named, maps, Compose{})));

    const Floats values(roughFloats(chance, named.size()));
    std::vector<float> expected;
    for (std::size_t first = 0; const int length : serialHistogram(runs, named)) {
      expected.push_back(mirrored::reduce(values.slice(first, static_cast<std::size_t>(length))));
      first += static_cast<std::size_t>(length);
    }
    Floats sums(old);
    outKeys = Ints(old);
    reduceByKey(outKeys, sums, keys, values);
    CHECK_SAME(bitsOf(sums), bitsOf(expected));
  }
}

BOOST_AUTO_TEST_CASE(manyRunsOutgrowSmallOutputs) {
  const std::vector<int> named = Pattern{.shift = 1}.stored(kLarge + 1);
  Ints keys{1, 2, 3};
  Floats sums{1, 2, 3};
  reduceByKey(keys, sums, Ints(named), Floats(named.size(), 1.F));
  CHECK_SAME(keys.hostRead(), counting(named.size() / 2));
  CHECK_SAME(sums.hostRead(), std::vector(named.size() / 2, 2.F));
}

BOOST_AUTO_TEST_CASE(aScanHasTheSameBitsOnAnyDevicesSplitAndLimit) {
  Chance chance(2);
  const std::vector<int> named = runsOf(chance, kShared, 40'000);
  const std::vector<float> rough = roughFloats(chance, kShared);
  const auto bitsOn = [&](const Context& where, const Distribution& distribution) {
    Floats out(kShared, where);
    out.distribute(distribution);
    inclusiveScanByKey(out, Ints(named, where), Floats(rough, where));
    return bitsOf(out);
  };
  const auto expected = bitsOn(Context("cpu"), Distribution::blocks());
  CHECK_SAME(bitsOn(context, Distribution::blocks()), expected);
  CHECK_SAME(bitsOn(context, uneven()), expected);
  context.setMemoryLimit(50'000);
  CHECK_SAME(bitsOn(context, Distribution::blocks()), expected);
}

BOOST_AUTO_TEST_CASE(inputsMayBeComputedAndSumsHaveTheOutputsType) {
  const auto keys = Pattern{.shift = 15}.computed(70'000);
  const auto values = constant(1'000'000).computed(70'000);
  Ints outKeys;
  MirroredVector<std::int64_t> sums;
  BOOST_CHECK_EQUAL(reduceByKey(outKeys, sums, keys, values), 3);
  CHECK_VALUES(outKeys, 0, 1, 2);
  CHECK_SAME(sums, (std::vector<std::int64_t>{32'768'000'000, 32'768'000'000, 4'464'000'000}));
  sums.resize(70'000);
  inclusiveScanByKey(sums, keys, values);
  BOOST_CHECK_EQUAL(sums.get(65'535), 32'768'000'000);
  BOOST_CHECK_EQUAL(sums.get(65'536), 1'000'000);
}

BOOST_AUTO_TEST_CASE(aRunThatSpansDevicesMovesFewElements) {
  const Context four(specOf(4));
  for (const std::size_t shift : {17U, 30U}) {
    Ints keys = onDevices(Pattern{.shift = shift}.stored(kLarge), four);
    const Floats values(kLarge, 1.F, four);
    BOOST_CHECK_EQUAL(mirrored::reduce(values), kLarge);
    Ints outKeys(four);
    Floats sums(four);
    Floats scanned(kLarge, four);
    four.resetStats();
    const std::size_t runs = reduceByKey(outKeys, sums, keys, values);
    inclusiveScanByKey(scanned, keys, values);
    BOOST_CHECK_EQUAL(mirrored::unique(keys), runs);
    const std::size_t bytes = takeAllBytes(four);
    BOOST_TEST_MESSAGE(runs << " runs over four devices move " << bytes);
    BOOST_CHECK_LT(bytes, 4 * kKiB);
    BOOST_CHECK_EQUAL(mirrored::reduce(sums), kLarge);
    BOOST_CHECK_EQUAL(scanned.get(kLarge - 1), sums.get(runs - 1));
  }
}

BOOST_AUTO_TEST_CASE(aWrongCallLeavesTheOutputsAlone) {
  Ints keys{1, 1, 2};
  Floats values{1, 2, 3};
  BOOST_CHECK_EXCEPTION(reduceByKey(keys, values, keys, Floats(4)), std::invalid_argument,
                        says("reduceByKey"));
  BOOST_CHECK_THROW(reduceByKey(keys, values, Ints(3, Context("cpu")), values),
                    std::invalid_argument);
  BOOST_CHECK_EXCEPTION(inclusiveScanByKey(values, Ints(4), values), std::invalid_argument,
                        says("inclusiveScanByKey"));
  BOOST_CHECK_THROW(inclusiveScanByKey(values.slice(0, 2), keys.slice(0, 2), values.slice(1, 2)),
                    std::invalid_argument);
  {
    const auto view = values.slice(2, 1).hostRead();
    BOOST_CHECK_THROW(reduceByKey(keys, values, keys, values), AccessConflict);
    BOOST_CHECK_THROW(inclusiveScanByKey(values, keys, values), AccessConflict);
  }
  {
    const auto view = keys.slice(2, 1).hostRead();
    BOOST_CHECK_THROW(reduceByKey(keys, values, keys, values), AccessConflict);
    BOOST_CHECK_EXCEPTION(mirrored::unique(keys), AccessConflict, says("unique"));
  }
  if (copies()) {
    context.setMemoryLimit(3);
    BOOST_CHECK_THROW(reduceByKey(keys, values, keys, values), mirrored::OutOfMemory);
    BOOST_CHECK_THROW(mirrored::unique(keys), mirrored::OutOfMemory);
  }
  CHECK_VALUES(keys, 1, 1, 2);
  CHECK_SAME(values, (std::vector<float>{1, 2, 3}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::by_key_test
