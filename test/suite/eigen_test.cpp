// Eigen's fixed-size vectors, whose operators give expressions and whose constructor gives garbage.

#ifdef __NVCC__
#pragma nv_diag_suppress 20012  // Eigen 3.4 marks functions that it defaults
#endif

#include <Eigen/Core>
#include <mirrored/algorithms.hpp>

#include "elements.hpp"
#include "support.hpp"

// [optIn]
template <>
inline constexpr bool mirrored::kCopiesAsBytes<Eigen::Vector3f> = true;
// [optIn]

// [optInAll]
template <class T, int Rows, int Columns, int Options>
  requires(Rows > 0 && Columns > 0)
inline constexpr bool mirrored::kCopiesAsBytes<Eigen::Matrix<T, Rows, Columns, Options>> =
    mirrored::kCopiesAsBytes<T>;
// [optInAll]

namespace {

using Eigen::Vector2d;
using Eigen::Vector3f;
using Eigen::Vector4f;

static_assert(!mirrored::kCopiesAsBytes<Eigen::VectorXf>);
static_assert(mirrored::kCopiesAsBytes<std::pair<Eigen::Matrix3d, int>>);
// nvcc checks this for the host and for the device.
static_assert(alignof(Vector4f) == 16 && alignof(Vector2d) == 16 && sizeof(Vector3f) == 12);
static_assert(mirrored::detail::numberFormatOf<Vector3f>()->count == 3);

/// Its members are small integers, so that sums are exact.
template <class Vector>
Vector vectorAt(std::size_t i) {
  Vector vector;
  for (int k = 0; k < vector.size(); ++k)
    vector[k] = static_cast<typename Vector::Scalar>(i % static_cast<std::size_t>(k + 5));
  return vector;
}

struct LazySum {
  template <class Vector>
  MIRRORED_FN auto operator()(const Vector& a, const Vector& b) const {
    return a + b;
  }
};

struct Across {
  MIRRORED_FN Vector2d operator()(mirrored::Window<Vector2d> w) const { return w(0, 1) - w(-1, 0); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(eigen, Fresh)

BOOST_AUTO_TEST_CASE(theManualsVectors) {
  // [eigen]
  using Eigen::Vector3f;
  MirroredVector<Vector3f> places(1000, Vector3f::Zero());
  const MirroredVector<Vector3f> speeds(1000, Vector3f(2, 4, 6));

  const auto step = []
      MIRRORED_FN(const Vector3f& x, const Vector3f& v) -> Vector3f { return x + 0.5F * v; };
  mirrored::map(places, step, places, speeds);
  const Vector3f centre = mirrored::reduce(places) / 1000;  // {1, 2, 3}
  // [eigen]
  BOOST_CHECK(centre == Vector3f(1, 2, 3));
  BOOST_CHECK(mirrored::reduce(places.slice(0, 0)) == Vector3f::Zero());
  BOOST_CHECK(mirrored::reduce(speeds, Vector3f::Ones()) == Vector3f(2001, 4001, 6001));
}

BOOST_AUTO_TEST_CASE(anExpressionIsEvaluatedWhileItsOperandsLive) {
  constexpr std::size_t kInPacks = (std::size_t{1} << 19) + 4099;
  const MirroredVector<Vector3f> in(tabulated(kInPacks, vectorAt<Vector3f>));
  MirroredVector<Vector3f> out(kInPacks, mirrored::uninitialized);
  const auto twice = mirrored::mapped(LazySum{}, in, in);
  mirrored::map(out, LazySum{}, mirrored::mapped(LazySum{}, twice, twice), in);
  CHECK_SAME(std::as_const(out), tabulated(kInPacks, [](std::size_t i) -> Vector3f {
               return 5 * vectorAt<Vector3f>(i);
             }));
}

BOOST_AUTO_TEST_CASE(alignedVectorsAreScanned) {
  std::vector<Vector4f> expected = tabulated(kShared, vectorAt<Vector4f>);
  MirroredVector<Vector4f> v(expected);
  mirrored::exclusiveScan(v, v, Vector4f::Ones(), LazySum{});
  Vector4f sum = Vector4f::Ones();
  for (Vector4f& each : expected) sum += std::exchange(each, sum);
  CHECK_SAME(v, expected);
}

BOOST_AUTO_TEST_CASE(aStencilTakesAnExpressionAsItsEdge) {
  constexpr std::size_t kRows = 70;
  constexpr std::size_t kWidth = 301;
  const MirroredVector<Vector2d> in(tabulated(kRows * kWidth, vectorAt<Vector2d>));
  mirrored::MirroredGrid<Vector2d> out({kRows, kWidth + 1}, Vector2d::Zero());
  mirrored::stencil(out.box({0, 0}, {kRows, kWidth}), Across{},
                    mirrored::GridSlice<const Vector2d>(in, {kRows, kWidth}), 1,
                    mirrored::Edge::constant(Vector2d::Constant(9)));
  CHECK_SAME(out, tabulated(out.size(), [&](std::size_t k) -> Vector2d {
               const std::size_t x = k % (kWidth + 1);
               const std::size_t i = k - k / (kWidth + 1);
               if (x == kWidth) return Vector2d::Zero();
               return (x + 1 == kWidth ? Vector2d(9, 9) : in[i + 1]) -
                      (i < kWidth ? Vector2d(9, 9) : in[i - kWidth]);
             }));
}

BOOST_AUTO_TEST_CASE(vectorsAreScannedByKey) {
  const Ints keys(tabulated(kShared, [](std::size_t i) { return static_cast<int>(i / 100); }));
  std::vector<Vector3f> expected = tabulated(kShared, vectorAt<Vector3f>);
  MirroredVector<Vector3f> v(expected);
  mirrored::inclusiveScanByKey(v, keys, v);
  for (std::size_t i = 0; i < kShared; ++i) {
    if (i % 100 != 0) expected[i] += expected[i - 1];
  }
  CHECK_SAME(v, expected);
}

BOOST_AUTO_TEST_SUITE_END()
