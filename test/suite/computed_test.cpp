// Inputs that are computed, and never stored.

#include <mirrored/algorithms.hpp>

#include "spread.hpp"

namespace computed_test {

using mirrored::mapped;
using mirrored::Random;
using mirrored::randoms;
using Floats = MirroredVector<float>;

static_assert(std::uniform_random_bit_generator<Random>);
static_assert(std::ranges::input_range<mirrored::SegmentView<int>>);

struct Vector {
  Random::Block counter;
  std::uint64_t key;
};

struct Encrypt {
  MIRRORED_FN Random::Block operator()(const Vector& v) const {
    return Random::philox(v.counter, v.key);
  }
};

struct SixthWord {
  MIRRORED_FN std::uint32_t operator()(Random random) const {
    for (int k = 0; k < 5; ++k) random();
    return random();
  }
};

struct Draw {
  MIRRORED_FN std::tuple<double, float, double> operator()(Random random) const {
    return {random.uniform(), random.uniform<float>(), random.normal()};
  }
};

struct Slope {
  MIRRORED_FN int operator()(mirrored::Window<int> w) const { return w[1] - w[0]; }
};

struct IsPositive {
  MIRRORED_FN bool operator()(int x) const { return x > 0; }
};

struct Transposed {
  MIRRORED_FN int operator()(mirrored::Coordinates<2> at, mirrored::GridSpan<const int> grid,
                             mirrored::Span<const int> flat) const {
    return grid(at[1], at[0]) + static_cast<int>(100 * grid.extent(1) + 1000 * flat.size());
  }
};

BOOST_FIXTURE_TEST_SUITE(computed, Fresh)

// The known answers that Random123 publishes for philox4x32 with 10 rounds.
BOOST_AUTO_TEST_CASE(philoxGivesItsPublishedVectors) {
  const MirroredVector<Vector> in{
      {{}, 0},
      {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}, 0xffffffff'ffffffff},
      {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0'a4093822}};
  MirroredVector<Random::Block> out(in.size());
  mirrored::map(out, Encrypt{}, in);
  const std::vector<Random::Block> published{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                             {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                             {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
  CHECK_SAME(std::as_const(out), published);
}

BOOST_AUTO_TEST_CASE(aStreamDependsOnSeedStepAndIndexAlone) {
  constexpr std::uint64_t kSeed = 0x1234'5678'9abc;
  MirroredVector<std::uint32_t> words(kShared);
  words.distribute(uneven());
  context.setMemoryLimit(50'000);
  mirrored::map(words, SixthWord{}, randoms(kShared, kSeed, 7));
  BOOST_CHECK_EQUAL(takeTraffic().up, 0);
  std::vector<std::uint32_t> expected;
  expected.reserve(kShared);
  for (std::uint32_t i = 0; i < kShared; ++i)
    expected.push_back(Random::philox({1, 7, i, 0}, kSeed)[1]);
  CHECK_SAME(std::as_const(words), expected);
  constexpr std::uint64_t kHigh = std::uint64_t{1} << 32;
  BOOST_CHECK_NE(Random(0, kHigh, 0)(), Random(0, 0, 0)());
  BOOST_CHECK_EQUAL(Random(0, 0, kHigh)(), Random::philox({0, 0, 0, 1}, 0)[0]);
}

BOOST_AUTO_TEST_CASE(uniformAndNormalNumbersHaveTheirMoments) {
  MirroredVector<double> wide(kShared);
  Floats narrow(kShared);
  MirroredVector<double> normal(kShared);
  mirrored::map(mirrored::tie(wide, narrow, normal), Draw{}, randoms(kShared, 1));
  const auto moment = [](const auto& values, int power) {
    double sum = 0;
    for (const double x : values) sum += std::pow(x, power);
    return sum / kShared;
  };
  BOOST_CHECK(std::ranges::min(wide) >= 0 && std::ranges::max(wide) < 1);
  BOOST_CHECK_SMALL(moment(wide, 1) - 0.5, 0.004);
  BOOST_CHECK_SMALL(moment(narrow, 2) - 1.0 / 3, 0.004);
  BOOST_CHECK_SMALL(moment(normal, 1), 0.012);
  BOOST_CHECK_SMALL(moment(normal, 2) - 1, 0.017);
  BOOST_CHECK_SMALL(moment(normal, 4) - 3, 0.12);
}

BOOST_AUTO_TEST_CASE(mappedValuesHaveTheBitsOfStoredOnesAndTakeNoRoom) {
  const Floats a(Chance(1).values<float>(kShared, 100'000'000));
  const Floats b(Chance(2).values<float>(kShared, 100'000'000));
  const auto products = mapped(std::multiplies<>{}, a, b);
  const float sum = mirrored::reduce(products);
  std::size_t allocated = 0;
  for (int device = 0; device < devices; ++device) allocated += context.allocatedBytes(device);
  BOOST_CHECK_LE(allocated, 2 * kShared * sizeof(float));

  Floats stored(kShared);
  Floats scanned(kShared);
  mirrored::map(stored, Same{}, products);
  BOOST_CHECK_EQUAL(mirrored::reduce(stored), sum);
  mirrored::inclusiveScan(stored, stored);
  mirrored::inclusiveScan(scanned, products);
  CHECK_SAME(std::as_const(scanned), std::as_const(stored));
}

BOOST_AUTO_TEST_CASE(mappedInputsNestAndOutliveTheirContainers) {
  const auto slopes =
      mapped(Slope{}, mirrored::window(Ints{1, 4, 2, 7}, 1, mirrored::Edge::wrap()));
  Ints out(4);
  mirrored::map(out, Same{}, mapped(std::plus<>{}, slopes, Ints(4, 10)));
  CHECK_VALUES(out, 13, 8, 15, 4);
  mirrored::copyIf(out, IsPositive{}, slopes);
  CHECK_VALUES(out, 3, 5);
  BOOST_CHECK_EXCEPTION(mirrored::map(out, Same{}, mapped(std::plus<>{}, slopes, out)),
                        std::invalid_argument, says("unequal sizes"));
}

BOOST_AUTO_TEST_CASE(aWholeGridKnowsItsExtents) {
  mirrored::MirroredGrid<int> grid({2, 3});
  std::iota(grid.begin(), grid.end(), 0);
  mirrored::MirroredGrid<int> out({3, 2});
  mirrored::map(out, Transposed{}, mirrored::indices(out), mirrored::whole(grid),
                mirrored::whole(grid));
  CHECK_VALUES(out, 6300, 6303, 6301, 6304, 6302, 6305);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace computed_test
