#include <complex>
#include <mirrored/algorithms.hpp>
#include <random>

#include "miscompiled.hpp"
#include "support.hpp"

using mirrored::copyIf;
using mirrored::removeIf;

namespace {

/// Keeps about `percent` of random numbers.
struct BelowPercent {
  int percent;

  MIRRORED_FN bool operator()(int x) const { return x % 100 < percent; }
};

struct EveryNth {
  std::size_t n;

  MIRRORED_FN bool operator()(std::size_t i) const { return i % n == 0; }
};

std::vector<int> randomNumbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<int> numbers(count);
  for (int& x : numbers) x = static_cast<int>(random() >> 1U);
  return numbers;
}

template <class T, class Pred>
std::vector<T> keptOf(std::vector<T> values, Pred pred) {
  std::erase_if(values, std::not_fn(pred));
  return values;
}

template <std::size_t N>
struct Record {
  unsigned char bytes[N];

  friend bool operator==(const Record&, const Record&) = default;
};

struct FirstByteIsOdd {
  template <std::size_t N>
  MIRRORED_FN int operator()(const Record<N>& value) const {
    return value.bytes[0] & 1;
  }
};

template <std::size_t N>
void checkElementsOf(const Distribution& distribution) {
  std::mt19937 random(N);
  std::vector<Record<N>> values(N < 100 ? 20'011 : 2'500);
  for (Record<N>& value : values) {
    for (unsigned char& byte : value.bytes) byte = static_cast<unsigned char>(random());
  }
  MirroredVector<Record<N>> v(values);
  v.distribute(distribution);
  copyIf(v, FirstByteIsOdd{}, v.slice(3, values.size() - 3));
  values.erase(values.begin(), values.begin() + 3);
  CHECK_SAME(v, keptOf(values, FirstByteIsOdd{}));
}

struct SquareIsNegative {
  MIRRORED_FN bool operator()(std::complex<float> z) const { return (z * z).real() < 0; }
};

struct TexelIsSet {
  mirrored::Sampler<float> sampler;

  MIRRORED_FN bool operator()(int x) const { return sampler(static_cast<float>(x % 2) + .5F) > 0; }
};

struct MiscompiledIsEven {
  MIRRORED_FN bool operator()(int x) const { return Miscompiled{}(x) % 2 == 0; }
};

boost::test_tools::assertion_result withoutSanitizer(boost::unit_test::test_unit_id /*test*/) {
  return !kHasAddressSanitizer;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(selections, Fresh)

BOOST_AUTO_TEST_CASE(theManualsExample) {
  // [select]
  MirroredVector<float> energies{0.5F, 3.F, 0.1F, 7.F};
  const auto isHot = [] MIRRORED_FN(float energy) { return energy > 1; };

  MirroredVector<float> hot;
  const std::size_t count = mirrored::copyIf(hot, isHot, energies);  // 2: {3, 7}
  MirroredVector<std::size_t> where;
  mirrored::copyIf(where, isHot, mirrored::indices(energies.size()), energies);  // {1, 3}
  mirrored::removeIf(energies, isHot);                                           // {0.5, 0.1}
  // [select]
  BOOST_CHECK_EQUAL(count, 2);
  CHECK_SAME(hot, (std::vector{3.F, 7.F}));
  CHECK_SAME(where, (std::vector<std::size_t>{1, 3}));
  CHECK_SAME(energies, (std::vector{0.5F, 0.1F}));
}

BOOST_AUTO_TEST_CASE(agreeWithTheStandardLibraryAtAnySizeDensityAndSplit) {
  Ints out{1, 2, 3};
  unsigned seed = 0;
  for (const int length : {0, 1, 31, 33, 1023, 1024, 1025, 8193, 16'385, 120'011, 600'001}) {
    const auto size = static_cast<std::size_t>(length);
    for (const int percent : {0, 1, 50, 100}) {
      BOOST_TEST_INFO_SCOPE(size << " elements, " << percent << "%");
      const std::vector<int> values = randomNumbers(size, ++seed);
      const Distribution splits[] = {Distribution::blocks(), uneven(), Distribution::replicated(),
                                     Distribution::single(devices - 1), uneven()};
      Ints v(values);
      v.distribute(splits[seed % std::size(splits)]);
      const BelowPercent pred{percent};
      const std::vector<int> kept = keptOf(values, pred);
      BOOST_CHECK_EQUAL(copyIf(out, pred, v), kept.size());
      CHECK_SAME(out, kept);
      BOOST_CHECK_EQUAL(removeIf(v, pred), size - kept.size());
      CHECK_SAME(v, keptOf(values, std::not_fn(pred)));
    }
  }
}

BOOST_AUTO_TEST_CASE(someDevicesMayKeepNothing) {
  std::vector<int> values(kShared, 99);
  std::fill_n(values.begin() + kShared / 2, 10, 0);
  values.back() = 100;
  Ints out;
  BOOST_CHECK_EQUAL(copyIf(out, BelowPercent{1}, Ints(values)), 11);
  BOOST_CHECK_EQUAL(deviceSum(out), 100);
}

BOOST_AUTO_TEST_CASE(elementsMayHaveAnySizeAndAlignment) {
  for (const Distribution& distribution : {Distribution::single(0), uneven()}) {
    checkElementsOf<1>(distribution);
    checkElementsOf<12>(distribution);
    checkElementsOf<200>(distribution);
  }
}

BOOST_AUTO_TEST_CASE(theTestedInputMayBeAnotherAndTheElementsAreConverted) {
  const mirrored::MirroredGrid<int> grid({400, 300}, 7);
  MirroredVector<double> sevens;
  BOOST_CHECK_EQUAL(copyIf(sevens, EveryNth{1000}, grid, mirrored::indices(grid.size())), 120);
  CHECK_SAME(sevens, std::vector<double>(120, 7));

  MirroredVector<std::size_t> multiples;
  multiples.distribute(uneven());
  copyIf(multiples, EveryNth{3000}, mirrored::indices(10'000));
  CHECK_SAME(multiples, (std::vector<std::size_t>{0, 3000, 6000, 9000}));
}

BOOST_AUTO_TEST_CASE(theOutputKeepsItsNameDistributionCapacityAndSlices) {
  Ints v(counting(kShared));
  v.reserve(2 * kShared);
  v.setName("v");
  v.distribute(uneven());
  const Slice<int> first = v.slice(0, 2);
  const Slice<int> last = v.slice(kShared - 1, 1);
  v[1] = 160;
  removeIf(v, BelowPercent{50});
  BOOST_CHECK_EQUAL(v.name(), "v");
  BOOST_CHECK(v.distribution() == uneven());
  BOOST_CHECK_EQUAL(v.capacity(), 2 * kShared);
  CHECK_VALUES(first, 160, 50);
  BOOST_CHECK_THROW(static_cast<void>(last.get(0)), std::out_of_range);
  v.push_back(-1);
  v.resize(v.size() + 1);
  CHECK_VALUES(v.slice(v.size() - 3, 3), 119'999, -1, 0);
}

BOOST_AUTO_TEST_CASE(keepingAHundredthMovesNoMoreThanIsKept) {
  constexpr std::size_t kCount = (std::size_t{64} << 20) / sizeof(int);
  constexpr std::size_t kKeptBytes = (kCount + 99) / 100 * sizeof(int);
  const Context four(specOf(4));
  Ints v(kCount, mirrored::uninitialized, four);
  mirrored::map(
      v, [] MIRRORED_FN(std::size_t i) { return static_cast<int>(i); }, mirrored::indices(kCount));
  Ints out(four);
  BOOST_CHECK_EQUAL(copyIf(out, BelowPercent{1}, v) * sizeof(int), kKeptBytes);
  BOOST_CHECK_EQUAL(removeIf(v, [] MIRRORED_FN(int x) { return x % 100 != 0; }), out.size());
  BOOST_CHECK_EQUAL(takeTraffic(four), Traffic{});
  BOOST_CHECK_LE(four.allocatedBytes(1), kKeptBytes);
  for (const Ints* const kept : {&out, &v}) {
    const auto count = static_cast<std::int64_t>(kept->size());
    BOOST_CHECK_EQUAL(deviceSum(*kept), 50 * count * (count - 1));
    const Traffic moved = takeTraffic(four);
    BOOST_CHECK_EQUAL(moved.up + moved.down, 0);
    BOOST_CHECK_LE(moved.across, kKeptBytes);
  }
}

BOOST_AUTO_TEST_CASE(spareRoomOnOneDeviceIsFreedIfItIsMostOrIfAskedFor) {
  const Context one(specOf(1));
  Ints v(counting(kLarge), one);
  Ints half(one);
  copyIf(half, BelowPercent{50}, v);
  half.shrink_to_fit();
  removeIf(v, BelowPercent{99});
  BOOST_CHECK_EQUAL(one.allocatedBytes(), (v.size() + half.size()) * sizeof(int));
}

BOOST_AUTO_TEST_CASE(nothingIsEvictedForRoomThatIsNotNeeded) {
  const Context one(specOf(1));
  one.setMemoryLimit(950'000);
  const Ints in(counting(100'000), one);
  Ints changed(in.size(), one);
  deviceCopy(changed, in);
  takeTraffic(one);
  Ints out(one);
  BOOST_CHECK_EQUAL(copyIf(out, BelowPercent{1}, in), 1000);
  BOOST_CHECK_EQUAL(takeTraffic(one), Traffic{});
}

BOOST_AUTO_TEST_CASE(whatDoesNotFitIsUploadedOnce) {
  for (const auto& [size, limit] :
       {std::pair{100'000U, 40'000U}, {100'000U, 500'000U}, {3000U, 600U}}) {
    const std::vector<int> values = randomNumbers(size, limit);
    const std::vector<int> kept = keptOf(values, BelowPercent{50});
    const Ints in(values);
    Ints out;
    context.setMemoryLimit(limit);
    copyIf(out, BelowPercent{50}, in);
    for (int device = 0; device < devices; ++device)
      BOOST_CHECK_LE(context.allocatedBytes(device), limit);
    CHECK_SAME(out, kept);
    CHECK_TRAFFIC(.up = size * sizeof(int), .down = kept.size() * sizeof(int));
  }
}

BOOST_AUTO_TEST_CASE(anOpenViewMayLeaveLessRoomThanTheLimit) {
  const std::vector<int> values = randomNumbers(50'000, 1);
  Ints v(values);
  v.distribute(Distribution::single(0));
  const Ints ballast(120'000);
  context.setMemoryLimit(484'000);
  const auto view = ballast.deviceRead();
  removeIf(v, BelowPercent{10});
  BOOST_CHECK_EQUAL(takeTraffic().up, copies() ? values.size() * sizeof(int) : 0);
  CHECK_SAME(v, keptOf(values, std::not_fn(BelowPercent{10})));
}

BOOST_AUTO_TEST_CASE(aPredicateMaySampleOrNeedTheHost) {
  const mirrored::TextureArray<float> texture(MirroredVector<float>{0.F, 1.F}, devices - 1);
  Ints odd(counting(kShared));
  copyIf(odd, TexelIsSet{texture.sampler()}, odd);
  CHECK_SAME(odd, keptOf(counting(kShared), [](int x) { return x % 2 == 1; }));

  MirroredVector<std::complex<float>> numbers(kShared, {0, 1});
  numbers.set(kShared - 2, {2, 1});
  BOOST_CHECK_EQUAL(removeIf(numbers, SquareIsNegative{}), 1);
  BOOST_CHECK(numbers.get(0) == std::complex<float>(2, 1));
}

BOOST_AUTO_TEST_CASE(complexNumbersAreConverted) {
  const MirroredVector<std::complex<float>> narrow(kShared, {1, 2});
  MirroredVector<std::complex<double>> wide;
  copyIf(wide, EveryNth{2}, narrow, mirrored::indices(kShared));
  CHECK_SAME(wide, std::vector<std::complex<double>>(kShared / 2 + 1, {1, 2}));
}

BOOST_AUTO_TEST_CASE(aWrongCallLeavesTheOutputAlone) {
  const BelowPercent all{100};
  Ints out{1, 2, 3};
  const Ints in(5, 1);
  BOOST_CHECK_EXCEPTION(copyIf(out, all, in, out), std::invalid_argument, says("copyIf: operands"));
  BOOST_CHECK_EXCEPTION(copyIf(out, all, Ints(Context("cpu"))), std::invalid_argument,
                        says("different contexts"));
  {
    const auto view = out.slice(2, 1).hostRead();
    BOOST_CHECK_EXCEPTION(copyIf(out, all, in), AccessConflict, says("copyIf"));
    BOOST_CHECK_EXCEPTION(removeIf(out, all), AccessConflict, says("removeIf"));
  }
  out.update(0, [&](int&) { BOOST_CHECK_THROW(copyIf(out, all, in), AccessConflict); });
  if (copies()) {
    context.setMemoryLimit(3);
    BOOST_CHECK_THROW(copyIf(out, all, in), mirrored::OutOfMemory);
  }
  CHECK_VALUES(out, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(verifyingFindsAPredicateThatDiffersOnTheDevice) {
  for (const int count : {1, 3}) {
    Ints v(kShared, 2, contextWith("MIRRORED_VERIFY", "1", specOf(count)));
    BOOST_CHECK_EXCEPTION(removeIf(v, MiscompiledIsEven{}), mirrored::WrongResult,
                          says("removeIf"));
    BOOST_CHECK_EQUAL(v.size(), kShared);
  }
}

// Run by name only. Under AddressSanitizer it would take minutes.
BOOST_AUTO_TEST_CASE(countsAre64Bit, *boost::unit_test::disabled() *
                                         boost::unit_test::precondition(withoutSanitizer)) {
  constexpr std::size_t kCount = (std::size_t{1} << 32) + 5000;
  const auto isOutside = [] MIRRORED_FN(std::size_t i) { return i < 1000 || i >= 2000; };
  MirroredVector<unsigned char> low;
  BOOST_CHECK_EQUAL(copyIf(low, isOutside, mirrored::indices(kCount)), kCount - 1000);
  BOOST_CHECK_EQUAL(low.get(kCount - 1001), (kCount - 1) % 256);
}

BOOST_AUTO_TEST_SUITE_END()
