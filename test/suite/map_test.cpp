#include <mirrored/skeletons/map.hpp>

#include "support.hpp"

using mirrored::indices;
using mirrored::map;
using mirrored::Span;
using mirrored::whole;

namespace {

// Enough for the kernel that works in packs.
constexpr std::size_t kPacked = 600'001;

template <std::size_t Size>
using Bytes = std::array<std::uint8_t, Size>;

struct Add {
  MIRRORED_FN int operator()(int a, int b) const { return a + b; }
};

struct Negate {
  MIRRORED_FN int operator()(int a) const { return -a; }
};

struct HoldsAVector {
  Ints table;

  MIRRORED_FN int operator()(int x) const { return -x; }
};

struct AddFirst {
  MIRRORED_FN int operator()(int a, Span<const int> all) const { return a + all[0]; }
};

struct Scramble {
  template <std::size_t Size>
  MIRRORED_FN Bytes<Size> operator()(const Bytes<Size>& in, std::size_t i) const {
    Bytes<Size> out{};
    for (std::size_t k = 0; k < Size; ++k) out[k] = static_cast<std::uint8_t>(in[Size - 1 - k] + i);
    return out;
  }
};

template <std::size_t Size>
void checkMisalignedSlices() {
  std::vector<Bytes<Size>> values(kPacked + 4);
  for (std::size_t i = 0; i < values.size() * Size; ++i)
    values[i / Size][i % Size] = static_cast<std::uint8_t>(i % 251);
  MirroredVector<Bytes<Size>> in(values);
  for (const auto& [from, to] :
       std::vector<std::pair<std::size_t, std::size_t>>{{0, 0}, {1, 1}, {3, 0}, {2, 3}}) {
    MirroredVector<Bytes<Size>> out(values.size());
    out.distribute(Distribution::single(0));
    out.copyHostToDevice();
    in.copyHostToDevice();
    map(out.slice(to, kPacked), Scramble{}, in.slice(from, kPacked), indices(kPacked));
    std::vector<Bytes<Size>> expected(values.size());
    for (std::size_t i = 0; i < kPacked; ++i) expected[to + i] = Scramble{}(values[from + i], i);
    CHECK_SAME(out, expected);
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(maps, Fresh)

BOOST_AUTO_TEST_CASE(uploadsInputsButNotOutputs) {
  const Ints a(counting(kShared));
  const Ints b(kShared, 1);
  Ints out(kShared, 7);
  map(out, Add{}, a, b);
  map(out, Add{}, out, b);
  CHECK_TRAFFIC(.up = 2 * kShared * sizeof(int));
  std::vector<int> expected(kShared);
  std::iota(expected.begin(), expected.end(), 2);
  CHECK_SAME(out, expected);
}

BOOST_AUTO_TEST_CASE(tiedOutputsMayBeInputsAndOfMixedTypes) {
  Ints a(counting(kPacked));
  Ints b(kPacked, 1);
  MirroredVector<double> c(kPacked);
  map(
      mirrored::tie(a, b, c), [] MIRRORED_FN(int x, int y) { return std::tuple(y, x, x + 0.5); }, a,
      b);
  CHECK_SAME(a, std::vector(kPacked, 1));
  CHECK_SAME(b, counting(kPacked));
  BOOST_CHECK_EQUAL(c.back(), static_cast<double>(kPacked) - 0.5);
}

BOOST_AUTO_TEST_CASE(stdTieWorksToo) {
  Ints a{1, 2};
  Ints b{3, 4};
  map(std::tie(a, b), [] MIRRORED_FN(int x, int y) { return std::tuple(y, x); }, a, b);
  CHECK_VALUES(a, 3, 4);
  CHECK_VALUES(b, 1, 2);
}

BOOST_AUTO_TEST_CASE(indicesAreGlobalAndWholeReachesEverything) {
  const Ints in(counting(kShared));
  Ints out(kShared);
  map(
      out, [] MIRRORED_FN(std::size_t i, Span<const int> all) { return all[all.size() - 1 - i]; },
      indices(kShared), whole(in));
  BOOST_CHECK(std::equal(out.cbegin(), out.cend(), in.rbegin()));
  const Traffic traffic = takeTraffic();
  BOOST_CHECK_EQUAL(traffic.up + traffic.across,
                    copies() ? kShared * sizeof(int) * static_cast<std::size_t>(devices) : 0);
}

BOOST_AUTO_TEST_CASE(misalignedSlicesOfAnyElementSize) {
  checkMisalignedSlices<1>();
  checkMisalignedSlices<3>();
  checkMisalignedSlices<4>();
  checkMisalignedSlices<12>();
  checkMisalignedSlices<66>();
}

BOOST_AUTO_TEST_CASE(emptyOperandsDoNothing) {
  Ints empty;
  Ints v{1, 2, 3};
  map(empty, Negate{}, v.slice(3, 0));
  map(v.slice(3, 0), Negate{}, empty);
  CHECK_VALUES(v, 1, 2, 3);
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_CASE(badOperandsAreRefusedBeforeAnythingRuns) {
  Ints v{1, 2, 3};
  BOOST_CHECK_EXCEPTION(map(v, Negate{}, Ints(4)), std::invalid_argument,
                        says("map: operands of unequal sizes, 3 and 4"));
  BOOST_CHECK_EXCEPTION(map(v, Negate{}, Ints(3, Context("cpu"))), std::invalid_argument,
                        says("different contexts"));
  BOOST_CHECK_EXCEPTION(map(v.slice(0, 2), Negate{}, v.slice(1, 2)), std::invalid_argument,
                        says("overlaps"));
  BOOST_CHECK_EXCEPTION(map(v, AddFirst{}, v, whole(v)), std::invalid_argument, says("overlaps"));
  Ints shrinking(3);
  const auto all = whole(shrinking);
  shrinking.clear();
  BOOST_CHECK_THROW(map(v, AddFirst{}, v, all), std::out_of_range);
  CHECK_VALUES(v, 1, 2, 3);
  map(v.slice(0, 1), Negate{}, v.slice(2, 1));
  CHECK_VALUES(v, -3, 2, 3);
}

BOOST_AUTO_TEST_CASE(anEmulatedDeviceRefusesAFunctionThatHoldsAContainer) {
  Ints v({1, 2, 3}, Context("emulated:2"));
  BOOST_CHECK_EXCEPTION(map(v, HoldsAVector{v}, v), std::invalid_argument, says("pass whole(v)"));
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_SUITE_END()
