// Everyday numbers and functions that are easy to get wrong.

#include <complex>
#include <mirrored/mirrored.hpp>

#include "support.hpp"

#if __has_include(<cuda_fp16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define HAS_HALVES
#endif

/// A user's number, whose sums are meant to wrap round.
struct Angle {
  Angle() = default;
  template <class T>
  MIRRORED_FN constexpr Angle(T degrees)
      : turns(static_cast<std::uint16_t>(static_cast<int>(degrees * 65536 / 360))) {}
  MIRRORED_FN operator float() const { return static_cast<float>(turns) * 360 / 65536; }
  MIRRORED_FN friend Angle operator+(Angle a, Angle b) {
    return a.turns = static_cast<std::uint16_t>(a.turns + b.turns), a;
  }
  std::uint16_t turns;
};

namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();
constexpr std::int64_t kBillion = 1'000'000'000;

using Reals = MirroredVector<float>;
using Longs = MirroredVector<std::int64_t>;
using StdComplex = std::complex<float>;

MIRRORED_FN int pickFromATable(int x) {
  int table[4] = {x, x + 1, 2 * x, 3 * x};
  return table[x & 3];
}

/// Each call has an array of its own, which a SIMD loop must not share between its lanes.
struct UsesALocalArray {
  MIRRORED_FN int operator()(int x) const { return pickFromATable(x); }
  MIRRORED_FN int operator()(mirrored::Window<int> w) const { return pickFromATable(w[0]); }
  MIRRORED_FN int operator()(int a, int b) const {
    int table[4] = {a, a - 1, a - 2, a - 3};
    return table[b & 3] + (b & 3) + b;
  }
};

struct AddLongs {
  MIRRORED_FN std::int64_t operator()(std::int64_t a, std::int64_t b) const { return a + b; }
};

struct Square {
  MIRRORED_FN StdComplex operator()(StdComplex z) const { return z * z; }
  MIRRORED_FN StdComplex operator()(mirrored::Window<StdComplex> w) const { return w[0] * w[1]; }
};

struct Wave {
  int mode;
  StdComplex amplitude;
};

struct RealOfSquare {
  MIRRORED_FN float operator()(const Wave& wave) const {
    return (wave.amplitude * wave.amplitude).real();
  }
};

struct AddAnything {
  template <class T>
  MIRRORED_FN constexpr T operator()(T a, T b) const {
    return a + b;
  }
};

/// It compiles for `int` alone.
struct AddUpToALimit {
  template <class T>
  MIRRORED_FN constexpr T operator()(T a, T b) const {
    return std::min(a + b, 100);
  }
};

struct Heading {
  Angle yaw, pitch, roll, spare;
};

struct Face {
  Heading heading;
  MIRRORED_FN Heading operator()() const { return heading; }
};

#ifdef __CUDACC__
struct Count {
  explicit Count(int /*count*/) {}
};
struct BeforeAMemberWithNoDefault {
  StdComplex z;
  Count count;
};
struct AfterArrays {
  float a[8], b[20];
  std::array<Wave, 2> waves;
};
using mirrored::detail::holdsStdComplex;
static_assert(holdsStdComplex<BeforeAMemberWithNoDefault>() && holdsStdComplex<AfterArrays>());
static_assert(holdsStdComplex<std::tuple<int, const StdComplex*>>());
static_assert(!holdsStdComplex<Face>() && !holdsStdComplex<std::array<float, 100>>());
#endif

}  // namespace

BOOST_FIXTURE_TEST_SUITE(numbers, Fresh)

BOOST_AUTO_TEST_CASE(aFunctionMayHaveALocalArray) {
  const Ints in(counting(5000));
  std::vector<int> expected(in.size());
  std::ranges::transform(in, expected.begin(), pickFromATable);
  Ints out(in.size());
  mirrored::map(out, UsesALocalArray{}, in);
  CHECK_SAME(out, expected);
  deviceFill(out, 0);
  mirrored::stencil(out, UsesALocalArray{}, in, 1, mirrored::Edge::clamp());
  CHECK_SAME(out, expected);
  BOOST_CHECK_EQUAL(mirrored::mapReduce(0, UsesALocalArray{}, UsesALocalArray{}, in),
                    std::accumulate(expected.begin(), expected.end(), 0));
}

BOOST_AUTO_TEST_CASE(minAndMaxPassOverNaNs) {
  using mirrored::Max, mirrored::Min;
  BOOST_CHECK_EQUAL(mirrored::reduce(Reals{1, 2, kNotANumber, 9}, -kInfinity, Max{}), 9);
  BOOST_CHECK_EQUAL(mirrored::reduce(Reals{9, 2, kNotANumber, 1}, kNotANumber, Min{}), 1);
  BOOST_CHECK(std::isnan(mirrored::reduce(Reals(3, kNotANumber), kNotANumber, Max{})));

  Reals v(counting<float>(1U << 20U));
  for (const std::size_t i : {0U, 1024U, 1U << 19U}) v[i] = kNotANumber;
  BOOST_CHECK_EQUAL(mirrored::reduce(v, -kInfinity, Max{}), (1U << 20U) - 1);
  BOOST_CHECK_EQUAL(mirrored::reduce(v, kInfinity, Min{}), 1);

  const mirrored::GridSlice<float> square(v, {1024, 1024});
  Reals lines(1024);
  mirrored::reduceRows(lines, square, -kInfinity, Max{});
  BOOST_CHECK_EQUAL(lines.get(1), 2047);
  mirrored::reduceColumns(lines, square, -kInfinity, Max{});
  BOOST_CHECK_EQUAL(lines.get(0), 1023 * 1024);

  mirrored::inclusiveScan(v, v, Max{});
  BOOST_CHECK(std::isnan(v.get(0)));
  BOOST_CHECK_EQUAL(v.get(1024), 1023);
  BOOST_CHECK_EQUAL(v.back(), (1U << 20U) - 1);
}

BOOST_AUTO_TEST_CASE(aSignedSumAccumulatesInAWiderOutput) {
  Ints in(4, static_cast<int>(kBillion));
  in.distribute(uneven());
  Longs out(4);
  mirrored::exclusiveScan(out, in, 0);
  CHECK_SAME(out, (std::vector{0 * kBillion, kBillion, 2 * kBillion, 3 * kBillion}));
  mirrored::reduceInto(out.slice(0, 1), in, 0, std::plus<int>{});
  mirrored::reduceRows(out.slice(1, 1), mirrored::GridSlice<int>(in, {1, 4}), 0);
  mirrored::reduceColumns(out.slice(2, 1), mirrored::GridSlice<int>(in, {4, 1}), 0);
  mirrored::mapReduceInto(out.slice(3, 1), 0, AddLongs{}, std::identity{}, in);
  CHECK_SAME(out, std::vector(4, 4 * kBillion));

  MirroredVector<double> real(1);
  MirroredVector<std::size_t> size(1);
  mirrored::reduceInto(real, in, 0);
  mirrored::reduceInto(size, in, 0);
  BOOST_CHECK_EQUAL(real.get(0), 4e9);
  BOOST_CHECK_EQUAL(size.get(0), 4 * kBillion);
}

BOOST_AUTO_TEST_CASE(soDoesASumThatIsSpeltAnotherWay) {
  const Ints in(4, static_cast<int>(kBillion));
  Longs out(1);
  MirroredVector<std::size_t> size(1);
  mirrored::reduceInto(out, in, 0, AddAnything{});
  mirrored::reduceInto(size, in, 0, std::plus<long long>{});
  BOOST_CHECK_EQUAL(out.get(0), 4 * kBillion);
  BOOST_CHECK_EQUAL(size.get(0), 4 * kBillion);
  mirrored::reduceInto(out, Ints(4, 30), 0, AddUpToALimit{});
  BOOST_CHECK_EQUAL(out.get(0), 100);
}

BOOST_AUTO_TEST_CASE(aUsersOwnNumberKeepsItsTypeAndItsSum) {
  BOOST_CHECK_EQUAL(mirrored::reduce(MirroredVector<Angle>(3, Angle(180))).turns, 32768);
  MirroredVector<Heading> headings(1);
  mirrored::map(headings, Face{{0, 90, 0, 0}});
  BOOST_CHECK_EQUAL(headings.get(0).pitch.turns, 16384);
}

BOOST_AUTO_TEST_CASE(anUnsignedSumWrapsRound) {
  Longs out(1);
  mirrored::reduceInto(out, MirroredVector<unsigned>(3, 1U << 31U), 0U);
  BOOST_CHECK_EQUAL(out.get(0), 1U << 31U);
}

#ifdef HAS_HALVES
BOOST_AUTO_TEST_CASE(shortFloatsAddUpAsFloats) {
  MirroredVector<__half> halves(100'000, __half(1.F));
  BOOST_CHECK_EQUAL(mirrored::reduce(halves), 100'000);
  BOOST_CHECK_EQUAL(mirrored::reduce(MirroredVector<__nv_bfloat16>(100'001, __nv_bfloat16(1.F))),
                    100'001);
  Reals total(1);
  mirrored::reduceInto(total, halves, __half(0.F));
  BOOST_CHECK_EQUAL(total.get(0), 100'000);

  halves.set(0, __half(kNotANumber));
  halves.set(1, __half(5.F));
  BOOST_CHECK_EQUAL(static_cast<float>(mirrored::reduce(halves, __half(0.F), mirrored::Max{})), 5);
}
#endif

BOOST_AUTO_TEST_CASE(stdComplexKeepsItsArithmetic) {
  const MirroredVector<StdComplex> in(kShared, StdComplex(3, 4));
  const StdComplex square(-7, 24);
  MirroredVector<StdComplex> out(kShared);
  mirrored::map(out, Square{}, in);
  CHECK_SAME(out, std::vector(kShared, square));
  mirrored::stencil(out, Square{}, in, 1, mirrored::Edge::wrap());
  CHECK_SAME(out, std::vector(kShared, square));
  const StdComplex sum = square * static_cast<float>(kShared);
  BOOST_CHECK_EQUAL(mirrored::mapReduce(StdComplex(), mirrored::Plus{}, Square{}, in), sum);

  MirroredVector<StdComplex> one(1);
  mirrored::reduceRows(one, mirrored::GridSlice<StdComplex>(out, {1, kShared}), StdComplex());
  BOOST_CHECK_EQUAL(one.get(0), sum);
  mirrored::reduceColumns(one, mirrored::GridSlice<StdComplex>(out, {kShared, 1}), square);
  BOOST_CHECK_EQUAL(one.get(0), sum + square);
  mirrored::inclusiveScan(out, out);
  BOOST_CHECK_EQUAL(out.get(kShared - 1), sum);
}

struct WithFourI {
  MIRRORED_FN StdComplex operator()(float x) const { return {x, 4}; }
};

struct RealPartOfSquare {
  MIRRORED_FN float operator()(StdComplex z) const { return (z * z).real(); }
};

BOOST_AUTO_TEST_CASE(stdComplexIsFoundWithinNestedInputs) {
  using mirrored::mapped;
  const MirroredVector<float> threes(2, 3.F);
  const auto squares =
      mapped(RealPartOfSquare{}, mapped(WithFourI{}, mirrored::gathered(threes, Ints{1, 0})));
  MirroredVector<float> sum(1);
  mirrored::reduceSegments(sum, 0.F, mirrored::Plus{}, squares, Ints{0, 2});
  BOOST_CHECK_EQUAL(sum.get(0), -14);
}

BOOST_AUTO_TEST_CASE(stdComplexIsFoundInMembersAndCaptures) {
  const StdComplex z(3, 4);
  Reals out(3);
  mirrored::map(out, RealOfSquare{}, MirroredVector<Wave>(3, Wave{1, z}));
  CHECK_SAME(out, std::vector(3, -7.F));
  mirrored::map(out, [z] MIRRORED_FN(float x) { return (z * z * x).imag(); }, out);
  CHECK_SAME(out, std::vector(3, -7.F * 24));
}

BOOST_AUTO_TEST_SUITE_END()
