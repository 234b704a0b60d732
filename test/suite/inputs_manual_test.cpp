// The code that the manual's page on inputs shows, and what it says of it.

#include <mirrored/mirrored.hpp>

#include "support.hpp"

BOOST_FIXTURE_TEST_SUITE(inputsManual, Fresh)

BOOST_AUTO_TEST_CASE(aSparseProductIsOneCall) {
  // [product]
  using mirrored::gathered, mirrored::segments;
  const MirroredVector<float> values{2, 1, 3, 4};  // the rows 2 0 1, 0 3 0 and 0 0 4
  const MirroredVector<int> columns{0, 2, 1, 2};
  const MirroredVector<int> starts{0, 2, 3, 4};
  const MirroredVector<float> x{1, 10, 100};
  MirroredVector<float> y(3);

  const auto dot = []
      MIRRORED_FN(mirrored::Span<const float> row, mirrored::SegmentView<float> xs) {
        float sum = 0;
        for (std::size_t k = 0; k < row.size(); ++k) sum += row[k] * xs[k];
        return sum;
      };
  mirrored::map(y, dot, segments(values, starts), segments(gathered(x, columns), starts));
  // [product]
  CHECK_SAME(y, (std::vector<float>{102, 30, 400}));
  y.assign(3, 0);
  // [balanced]
  const auto terms = mirrored::mapped(std::multiplies<>{}, values, gathered(x, columns));
  mirrored::reduceSegments(y, 0.F, mirrored::Plus{}, terms, starts);  // y = A x again
  // [balanced]
  CHECK_SAME(y, (std::vector<float>{102, 30, 400}));
}

BOOST_AUTO_TEST_CASE(windowsHaveRadiiFacesAndStrides) {
  // [windows]
  using mirrored::Edge, mirrored::Window, mirrored::window;
  mirrored::MirroredGrid<float> fine({480, 640}, 1.F);
  mirrored::MirroredGrid<float> blurred(fine.extents());
  mirrored::MirroredGrid<float> half({240, 320});

  const auto alongX = [] MIRRORED_FN(Window<float> w) { return (w[-2] + w[0] + w[2]) / 3; };
  mirrored::map(blurred, alongX, window(fine, {0, 2}, {Edge::clamp(), Edge::constant(0)}));

  const auto pool = []
      MIRRORED_FN(Window<float> w) { return w(0, 0) + w(0, 1) + w(1, 0) + w(1, 1); };
  mirrored::map(half, pool, window(blurred, 1, Edge::clamp()).stride(2));
  // [windows]
  BOOST_CHECK_EQUAL(half.get(9, 9), 4);
  BOOST_CHECK_CLOSE(half.get(9, 0), 8.F / 3, 1e-4);
}

BOOST_AUTO_TEST_CASE(boxesAreReadAndWritten) {
  // [boxes]
  mirrored::MirroredGrid<float, 3> volume({64, 64, 64}, 1.F);
  MirroredVector<float> plane(4096);
  mirrored::map(plane, std::negate<>{}, volume.box({0, 0, 5}, {64, 64, 1}));  // reads x = 5
  mirrored::map(volume.box({0, 0, 0}, {64, 64, 1}), std::identity{}, plane);  // writes x = 0
  // [boxes]
  BOOST_CHECK_EQUAL(takeTraffic().up, copies() ? 16'384 : 0);
  BOOST_CHECK_EQUAL(volume.get(63, 9, 0) + 10 * volume.get(63, 9, 1), 9);
}

BOOST_AUTO_TEST_CASE(neighboursAreFoundThroughCells) {
  // [around]
  const MirroredVector<float> places{0.2F, 0.9F, 1.5F, 3.1F};
  const MirroredVector<int> cells{0, 0, 1, 3};
  const MirroredVector<int> starts{0, 2, 3, 3, 4};  // lowerBound(starts, cells, indices(5))
  MirroredVector<int> near(4);

  const auto count = [] MIRRORED_FN(float own, mirrored::SegmentWindow<float> window) {
    int found = 0;
    for (const float other : window.between(-1, 1)) found += std::abs(other - own) < 1 ? 1 : 0;
    return found - 1;
  };
  mirrored::map(near, count, places, mirrored::segments(places, starts).around(cells, 1));
  // [around]
  CHECK_VALUES(near, 1, 2, 1, 0);
}

BOOST_AUTO_TEST_CASE(rowsAreGathered) {
  // [rows]
  mirrored::MirroredGrid<float> table({100'000, 16}, 1.F);
  const MirroredVector<int> words{7, 99'000, 7};
  mirrored::MirroredGrid<float> embedded({words.size(), 16});
  mirrored::map(embedded, std::identity{}, mirrored::gathered(table, words));  // uploads 2 rows
  // [rows]
  CHECK_TRAFFIC(.up = 3 * sizeof(int) + 32 * sizeof(float));
  BOOST_CHECK_EQUAL(mirrored::reduce(embedded), 48);
}

BOOST_AUTO_TEST_CASE(randomPointsGivePi) {
  // [randoms]
  const auto isInside = [] MIRRORED_FN(mirrored::Random random) {
    const double x = random.uniform();
    const double y = random.uniform();
    return x * x + y * y < 1 ? 1 : 0;
  };
  const auto hits = mirrored::mapped(isInside, mirrored::randoms(100'000, /*seed=*/42));
  const double pi = 4e-5 * mirrored::reduce(hits, 0.0);
  // [randoms]
  BOOST_CHECK_CLOSE(pi, 3.1416, 0.7);
}

BOOST_AUTO_TEST_SUITE_END()
