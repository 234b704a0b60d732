#include "keyed.hpp"

namespace keyed::search_test {

using mirrored::argMax;
using mirrored::argMin;
using mirrored::expand;
using mirrored::lowerBound;

template <class T, class Less = std::less<>>
std::vector<int> serialBounds(const std::vector<T>& sorted, const std::vector<T>& needles,
                              Less less = {}) {
  std::vector<int> bounds;
  bounds.reserve(needles.size());
  for (const T& needle : needles) {
    bounds.push_back(static_cast<int>(std::lower_bound(sorted.begin(), sorted.end(), needle, less) -
                                      sorted.begin()));
  }
  return bounds;
}

template <class... Less>
void checkBounds(Chance& chance, std::vector<int> keys, const std::vector<int>& wanted,
                 std::size_t limit, Less... less) {
  std::sort(keys.begin(), keys.end(), less...);
  const Ints sorted = placed(chance, keys);
  const Ints needles = placed(chance, wanted);
  Ints out = placed(chance, std::vector<int>(wanted.size(), -1));
  const Limited limited(limit);
  lowerBound(out, sorted, needles, less...);
  CHECK_SAME(out.hostRead(), serialBounds(keys, wanted, less...));
}

void checkExtremes(Chance& chance, const std::vector<int>& values, std::size_t limit) {
  const Ints v = placed(chance, values);
  const Limited limited(limit);
  const mirrored::Located<int> least = argMin(v);
  BOOST_CHECK_EQUAL(least.index, std::ranges::min_element(values) - values.begin());
  BOOST_CHECK_EQUAL(least.value, std::ranges::min(values));
  const auto [value, index] = argMax(v);
  BOOST_CHECK_EQUAL(index, std::ranges::max_element(values) - values.begin());
  BOOST_CHECK_EQUAL(value, std::ranges::max(values));
}

std::vector<int> serialExpand(const std::vector<int>& values, const std::vector<int>& offsets,
                              const std::vector<int>& chosen) {
  std::vector<int> all;
  for (const int segment : chosen) {
    const auto k = static_cast<std::size_t>(segment);
    all.insert(all.end(), values.begin() + offsets[k], values.begin() + offsets[k + 1]);
  }
  return all;
}

void checkExpand(Chance& chance, const std::vector<int>& starts, const std::vector<int>& named,
                 std::size_t limit) {
  const std::vector<int> values = counting(static_cast<std::size_t>(starts.back()) + 3);
  const Ints in = placed(chance, values);
  const Ints offsets = placed(chance, starts);
  Ints chosen = placed(chance, named);
  Ints other = placed<int>(chance, {1, 2, 3});
  Ints& out = chance.coin() ? chosen : other;
  const Limited limited(limit);
  const std::vector<int> expected = serialExpand(values, starts, named);
  BOOST_CHECK_EQUAL(expand(out, in, offsets, chosen), expected.size());
  CHECK_SAME(out.hostRead(), expected);
}

BOOST_FIXTURE_TEST_SUITE(searching, Fresh)

BOOST_AUTO_TEST_CASE(lowerBoundAgreesWithTheStandardLibrary) {
  unsigned seed = 0;
  for (const std::size_t size : {0U, 1U, 2U, 1025U, 40'009U}) {
    for (const std::size_t count : {0U, 1U, 100U, 9001U}) {
      for (const std::size_t limit : {SIZE_MAX, std::size_t{20'000}}) {
        BOOST_TEST_INFO_SCOPE(count << " in " << size << ", seed " << ++seed);
        Chance chance(seed);
        const std::size_t bound = chance.coin() ? 20 : 50'000;
        std::vector<int> keys = keysOf(chance, kShapes.at(chance.below(4)), size, bound);
        for (int& key : keys) ++key;
        const std::vector<int> wanted = keysOf(chance, kShapes.at(seed % 3), count, bound + 2);
        chance.coin() ? checkBounds(chance, keys, wanted, limit)
                      : checkBounds(chance, keys, wanted, limit, ByLastDigits{});
      }
    }
  }
  Chance chance(0);
  checkBounds(chance, keysOf(chance, Shape::rising, many(), 1'000'000),
              keysOf(chance, Shape::uniform, many() / 4, 1'000'001), SIZE_MAX);
}

BOOST_AUTO_TEST_CASE(nansComeLastAsInASort) {
  Floats sorted{-kInfinity, -1, 0.F, -0.F, 1, kInfinity, -kNan, kNan};
  sorted.distribute(uneven());
  Ints out(7);
  lowerBound(out, sorted, Floats{kNan, -kNan, kInfinity, -0.F, 0.F, 0.5F, -kInfinity});
  CHECK_VALUES(out, 6, 6, 5, 2, 2, 4, 0);
  lowerBound(out.slice(0, 3), Floats{2, 1, kNan, kNan}, Floats{kNan, 0, 1}, std::greater<>{});
  CHECK_VALUES(out.slice(0, 3), 2, 2, 1);
}

BOOST_AUTO_TEST_CASE(needlesMayBeComputed) {
  const std::vector<int> keys = Pattern{.factor = 3}.stored(5000);
  const Pattern needles = hashedBelow(16'384);
  Ints out(9001);
  out.distribute(uneven());
  lowerBound(out, Ints(keys), needles.computed(out.size()));
  CHECK_SAME(out.hostRead(), serialBounds(keys, needles.stored(out.size())));
}

BOOST_AUTO_TEST_CASE(aFewNeedlesDoNotMoveWhatTheyAreSoughtIn) {
  const Context four(specOf(4));
  const Ints sorted = onDevices(counting(kLarge), four);
  Ints out(4, four);
  four.resetStats();
  lowerBound(out, sorted, Ints({250'000, -1, 100'000, 400'000}, four));
  CHECK_VALUES(out, 250'000, 0, 100'000, static_cast<int>(kLarge));
  BOOST_CHECK_LT(takeAllBytes(four), 4 * kKiB);
}

BOOST_AUTO_TEST_CASE(indicesAreSoughtWhereTheKeysAre) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    std::vector<int> keys = chance.values<int>(chance.below(9000), chance.coin() ? 30 : 5000);
    for (int& key : keys) key -= 10;
    std::ranges::sort(keys);
    const Ints sorted = placed(chance, keys);
    Ints out = placed(chance, std::vector<int>(chance.below(6000), -1));
    const Limited limited(seed % 3 == 0 ? 8000 : SIZE_MAX);
    lowerBound(out, sorted, mirrored::indices(out.size()));
    CHECK_SAME(out.hostRead(), serialBounds(keys, counting(out.size())));
  }
  const Context four(specOf(4));
  const Ints sorted = onDevices(counting(kLarge), four);
  Ints out(kLarge, four);
  four.resetStats();
  lowerBound(out, sorted, mirrored::indices(kLarge));
  BOOST_CHECK_EQUAL(takeAllBytes(four), 3 * sizeof(int));
  CHECK_SAME(out.hostRead(), counting(kLarge));
}

// A GPU reads the keys of a block of indices, or searches them where they are crowded.
BOOST_AUTO_TEST_CASE(keysMayCrowdOnSomeIndicesAndSkipOthers) {
  Chance chance(1);
  std::vector<int> keys = chance.values<int>(many() / 4, many());
  for (int& key : keys)
    key = key % 3 == 0 ? 70'000 + key % 9 : key < 200'000 ? key : key / 5000 * 5000;
  std::ranges::sort(keys);
  Ints out(many() - 3000);
  lowerBound(out, Ints(keys), mirrored::indices(out.size()));
  CHECK_SAME(out.hostRead(), serialBounds(keys, counting(out.size())));
}

BOOST_AUTO_TEST_CASE(aWrongSearchLeavesTheOutputAlone) {
  const Ints needles{0, 999};
  MirroredVector<std::uint8_t> narrow(2);
  lowerBound(narrow, Ints(counting(255)), needles);
  BOOST_CHECK_EXCEPTION(lowerBound(narrow, Ints(counting(256)), needles), std::invalid_argument,
                        says("lowerBound"));
  CHECK_VALUES(narrow, 0, 255);

  Ints out{1, 2};
  BOOST_CHECK_THROW(lowerBound(out, needles, Ints(3)), std::invalid_argument);
  BOOST_CHECK_THROW(lowerBound(out, out, needles), std::invalid_argument);
  CHECK_VALUES(out, 1, 2);
}

BOOST_AUTO_TEST_CASE(theFirstLeastAndGreatestAreFound) {
  unsigned seed = 0;
  for (const std::size_t size : {1U, 2U, 33U, 1025U, 50'021U}) {
    for (const Shape shape : kShapes) {
      BOOST_TEST_INFO_SCOPE(size << " elements, seed " << ++seed);
      Chance chance(seed);
      checkExtremes(chance, keysOf(chance, shape, size, 3000), seed % 5 == 0 ? 9000 : SIZE_MAX);
    }
  }
  Chance chance(0);
  checkExtremes(chance, keysOf(chance, Shape::uniform, many(), many() / 4), SIZE_MAX);
  BOOST_CHECK_EQUAL(argMax(Pattern{.shift = 4, .mask = 4095}.computed(kShared)).index, 65'520);
}

BOOST_AUTO_TEST_CASE(nansArePassedOver) {
  Floats v(kShared, kNan);
  for (const mirrored::Located<float> found : {argMin(v), argMax(v)})
    BOOST_CHECK(std::isnan(found.value) && found.index == 0);
  v[70'000] = kInfinity;
  BOOST_CHECK_EQUAL(argMin(v).index, 70'000);
  v[90'000] = 0.F, v[100'000] = -0.F, v[110'000] = kInfinity;
  BOOST_CHECK_EQUAL(argMin(v).index, 90'000);
  BOOST_CHECK_EQUAL(argMax(v).index, 70'000);
  BOOST_CHECK_EQUAL(argMax(v.slice(80'000, 25'000)).index, 10'000);
}

BOOST_AUTO_TEST_CASE(nothingHasItsExtremeAtZero) {
  for (const mirrored::Located<int> found : {argMin(Ints()), argMax(Ints())})
    BOOST_CHECK(found.value == 0 && found.index == 0);
}

BOOST_AUTO_TEST_CASE(expandAgreesWithASerialLoop) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::size_t longest = std::array<std::size_t, 4>{0, 5, 70, 20'000}.at(seed % 4);
    const std::size_t segments = 1 + chance.below(longest > 70 ? 30 : 5000);
    const std::size_t count = seed < 8 ? seed / 4 : chance.below(longest > 70 ? 30 : 3000);
    const std::vector<int> starts = chance.offsets<int>(segments, longest, chance.below(9));
    const Shape shape = kShapes.at(chance.below(kShapes.size()));
    checkExpand(chance, starts, keysOf(chance, shape, count, segments),
                seed % 3 == 0 ? 30'000 : SIZE_MAX);
  }
  Chance chance(0);
  const std::vector<int> starts = chance.offsets<int>(50'000, 200);
  checkExpand(chance, starts, keysOf(chance, Shape::uniform, many() / 14, 50'000), SIZE_MAX);
}

BOOST_AUTO_TEST_CASE(whatIsExpandedMayBeComputed) {
  Ints out;
  BOOST_CHECK_EQUAL(expand(out, Pattern{.factor = 10}.computed(8), Pattern{.factor = 2}.computed(5),
                           Pattern{.factor = 3, .mask = 3}.computed(3)),
                    6);
  CHECK_VALUES(out, 0, 10, 60, 70, 40, 50);
}

BOOST_AUTO_TEST_CASE(expandingFewSegmentsMovesLittle) {
  const Context four(specOf(4));
  const Ints offsets(Pattern{.factor = 3}.stored(100'001), four);
  const Ints onHost(counting(kLarge), four);
  const Ints spread = onDevices(counting(kLarge), four);
  for (const Ints* const in : {&onHost, &spread}) {
    Ints out(four);
    four.resetStats();
    expand(out, *in, offsets, Ints({99'999, 1, 50'000}, four));
    CHECK_VALUES(out, 299'997, 299'998, 299'999, 3, 4, 5, 150'000, 150'001, 150'002);
    BOOST_CHECK_LT(takeAllBytes(four), 8 * kKiB);
  }
}

BOOST_AUTO_TEST_CASE(aWrongExpansionLeavesTheOutputAlone) {
  const Ints in(10, 1);
  Ints out{0, 1, 1};
  const auto refuses = [&](const Ints& offsets, const Ints& chosen, const char* text) {
    BOOST_CHECK_EXCEPTION(expand(out, in, offsets, chosen), std::out_of_range, says(text));
  };
  refuses({0, 4, 8, 9}, {0, 3}, "index 3");
  refuses({0, 4, 8, 9}, {0, 77}, "index 77");
  refuses({0, 4, 8, 9}, {-1, 0}, "index -1");
  refuses({0, 7, 6, 9}, out, "offsets 7 and 6");
  refuses({0, 4, 11, 11}, out, "offsets 4 and 11");
  refuses({-2, 4, 8, 9}, out, "offsets -2 and 4");
  refuses({0}, out, "expand");
  BOOST_CHECK_THROW(expand(out, out, Ints{0, 1}, Ints{0}), std::invalid_argument);
  BOOST_CHECK_THROW(expand(out, in, out, Ints{0}), std::invalid_argument);
  {
    const auto view = out.slice(2, 1).hostRead();
    BOOST_CHECK_THROW(expand(out, in, Ints{0, 1}, Ints{0}), AccessConflict);
  }
  if (copies()) {
    const Limited limited(3);
    BOOST_CHECK_THROW(expand(out, in, Ints{0, 1}, Ints{0}), mirrored::OutOfMemory);
  }
  CHECK_VALUES(out, 0, 1, 1);
  // Only the offsets of chosen segments matter.
  BOOST_CHECK_EQUAL(expand(out, in, Ints{0, 2, 5, 4, 99}, out), 8);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::search_test
