// What whole programs move between four devices, once their data is in place.

#include "conjugate_gradient.hpp"
#include "multigrid.hpp"
#include "spread.hpp"

namespace bytes_test {

using mirrored::Edge;
using mirrored::Window;
using mirrored::window;
using Field = mirrored::MirroredGrid<float>;
using Volume = mirrored::MirroredGrid<float, 3>;

constexpr std::size_t kKiB = 1024;

struct Flow {
  MIRRORED_FN std::tuple<float, float, float> operator()(Window<float> h, Window<float> u,
                                                         Window<float> v) const {
    return {h(0, 0) + u(0, 1) - v(-1, 0), u(1, 0) - h(0, -1), v(0, 0) - h(1, 0)};
  }
};

struct AlongX {
  MIRRORED_FN float operator()(Window<float> w) const { return w[-6] + w[6]; }
};

struct Pool {
  MIRRORED_FN float operator()(Window<float> w) const { return w(0, 0, 0) + w(1, 1, 1); }
};

struct Number {
  MIRRORED_FN float operator()(std::size_t i) const { return static_cast<float>(i); }
};

struct OnFourDevices {
  /// A cube of the numbers from 0, which only the devices have.
  [[nodiscard]] Volume cube(std::size_t side) const {
    Volume volume({side, side, side}, context);
    mirrored::map(volume, Number{}, mirrored::indices(volume.size()));
    return volume;
  }

  /// The bytes that `step` moves the second time.
  Traffic trafficOf(const std::function<void()>& step) const {
    step();
    takeTraffic(context);
    step();
    BOOST_CHECK(context.partialResultStats() == mirrored::Stats());
    return takeTraffic(context);
  }

  /// A mesh of 512 x 512 points, with or without links round its ends.
  [[nodiscard]] samples::CsrMatrix mesh(bool isRing) const {
    std::vector<samples::Index> starts{0};
    std::vector<samples::Index> columns;
    std::vector<double> values;
    samples::appendLaplacian(512, starts, columns, values);
    constexpr std::size_t kLastRow = std::size_t{511} * 512;
    for (std::size_t k = 0; isRing && k < 512; ++k) {
      columns[starts[k]] = static_cast<samples::Index>(kLastRow + k);
      columns[starts[kLastRow + k]] = static_cast<samples::Index>(k);
    }
    return {{starts.begin(), starts.end(), context},
            {columns.begin(), columns.end(), context},
            {values.begin(), values.end(), context}};
  }

  Context context{specOf(4)};
};

BOOST_FIXTURE_TEST_SUITE(bytes, OnFourDevices)

BOOST_AUTO_TEST_CASE(aStepOverThreeFieldsMovesHalosOnly) {
  std::vector<Field> f(6, Field({512, 512}, 1.F, context));
  for (const auto& [edge, borders] : {std::pair{Edge::clamp(), 3}, {Edge::wrap(), 4}}) {
    const Traffic traffic = trafficOf([&, edge = edge] {
      mirrored::map(mirrored::tie(f[3], f[4], f[5]), Flow{}, window(f[0], 1, edge),
                    window(f[1], 1, edge), window(f[2], 1, edge));
      for (std::size_t k = 0; k < 3; ++k) f[k].swap(f[k + 3]);
    });
    BOOST_CHECK_EQUAL(traffic, Traffic{.across = static_cast<std::size_t>(borders) * 12 * kKiB});
  }
}

BOOST_AUTO_TEST_CASE(aFilterAlongXMovesNothing) {
  const Volume in = cube(64);
  Volume out(in.extents(), context);
  mirrored::map(out, AlongX{}, window(in, {0, 0, 6}, Edge::clamp()));
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
  BOOST_CHECK_EQUAL(out.get(0, 1, 10), 2 * 74);
}

// The half of the smaller volume is too small to be shared by all four, and follows its input.
BOOST_AUTO_TEST_CASE(halvingAVolumeMovesHalosOnly) {
  for (const std::size_t side : {128U, 64U}) {
    const Volume in = cube(side);
    Volume half({side / 2, side / 2, side / 2}, context);
    mirrored::map(half, Pool{}, window(in, 1, Edge::clamp()).stride(2));
    BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{.across = 3 * side * side * sizeof(float)});
  }
}

BOOST_AUTO_TEST_CASE(aVCycleMovesLessThanAMebibyte) {
  samples::Multigrid solver(1023, context);
  const Traffic traffic = trafficOf([&] { solver.cycle(); });
  BOOST_TEST_MESSAGE("a V-cycle moves " << traffic);
  BOOST_CHECK_EQUAL(traffic.up + traffic.down, 0);
  BOOST_CHECK_LT(traffic.across, 600 * kKiB);
}

BOOST_AUTO_TEST_CASE(readingAPlaneMovesThatPlaneInAFewCopies) {
  const Volume volume = cube(128);
  MirroredVector<float> plane(16'384, context);
  for (const bool isOnOneDevice : {false, true}) {
    if (isOnOneDevice) plane.distribute(Distribution::single(0));
    mirrored::map(plane, Same{}, volume.box({0, 0, 5}, {128, 128, 1}));
    BOOST_CHECK_EQUAL(plane.hostRead()[128 * 128 - 1], 128 * 128 * 128 - 123);
    BOOST_CHECK_LE(context.stats().toHost.copies + context.stats().betweenDevices.copies, 4);
    BOOST_CHECK_EQUAL(takeTraffic(context),
                      (Traffic{.down = 64 * kKiB, .across = isOnOneDevice ? 48 * kKiB : 0}));
  }
}

BOOST_AUTO_TEST_CASE(aSparseProductMovesGhostsOnlyAndEachDeviceHasAQuarter) {
  for (const bool isRing : {false, true}) {
    const samples::CsrMatrix a = mesh(isRing);
    samples::Vector x(a.rows(), 1.0, context);
    samples::Vector y(a.rows(), context);
    const Traffic traffic = trafficOf([&] {
      a.multiply(y, x);
      x.swap(y);
    });
    BOOST_CHECK_EQUAL(traffic, Traffic{.across = (isRing ? 32 : 24) * kKiB});
    const std::size_t all = a.values.size() * (sizeof(double) + sizeof(samples::Index)) +
                            a.rows() * (2 * sizeof(double) + sizeof(samples::Index));
    for (int device = 0; device < 4; ++device)
      BOOST_CHECK_LT(context.allocatedBytes(device), all / 4 + 64 * kKiB);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bytes_test
