#include "checksum.hpp"
#include "conjugate_gradient.hpp"
#include "heat.hpp"
#include "multigrid.hpp"
#include "nbody.hpp"
#include "resample.hpp"
#include "support.hpp"
#include "trilinear.hpp"

namespace {

template <class A, class B>
double largestDifference(const A& a, const B& b) {
  BOOST_REQUIRE_EQUAL(a.size(), b.size());
  double largest = 0;
  auto other = b.begin();
  for (const double x : a) {
    const double difference = std::abs(x - *other++);
    largest = difference <= largest || std::isnan(largest) ? largest : difference;
  }
  return largest;
}

std::vector<float> serialHeat(std::size_t n, std::size_t steps) {
  std::vector<float> t(n * n);
  for (std::size_t step = 0; step < steps; ++step) {
    const auto [hotY, hotX] = samples::hotSpot(n, step, steps);
    t[hotY * n + hotX] = samples::kHot;
    const std::vector<float> old = t;
    for (std::size_t i = 0; i < t.size(); ++i) {
      const float around = old[i < n ? i : i - n] + old[i + n < t.size() ? i + n : i] +
                           old[i % n == 0 ? i : i - 1] + old[(i + 1) % n == 0 ? i : i + 1];
      t[i] += samples::kDiffusion * (around - 4 * old[i]);
    }
  }
  return t;
}

std::vector<samples::Body> serialBodies(std::size_t count, std::size_t steps) {
  std::vector<samples::Body> bodies = samples::makeCloud(count);
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t turn = 0; turn < samples::kBrakedPerStep; ++turn) {
      samples::brake(bodies[samples::brakedBody(step, turn, count)]);
    }
    for (samples::Body& a : bodies) {
      for (const samples::Body& b : bodies) {
        const float distance =
            std::hypot(b.position[0] - a.position[0], b.position[1] - a.position[1],
                       b.position[2] - a.position[2]);
        const float pull = b.mass * std::pow(distance * distance + samples::kSoftening, -1.5F);
        for (std::size_t k = 0; k < 3; ++k)
          a.velocity[k] += samples::kTimeStep * pull * (b.position[k] - a.position[k]);
      }
    }
    for (samples::Body& a : bodies) {
      for (std::size_t k = 0; k < 3; ++k) a.position[k] += samples::kTimeStep * a.velocity[k];
    }
  }
  return bodies;
}

template <class Bodies>
std::vector<float> stateOf(const Bodies& bodies) {
  std::vector<float> state;
  for (const samples::Body& body : bodies) {
    state.insert(state.end(), body.position.begin(), body.position.end());
    state.insert(state.end(), body.velocity.begin(), body.velocity.end());
  }
  return state;
}

std::vector<double> serialConjugateGradient(std::size_t n, int iterations) {
  std::vector<double> x(n * n);
  std::vector<double> r(n * n, 1);
  std::vector<double> p = r;
  std::vector<double> ap = r;
  const auto dot = [](const auto& u, const auto& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  for (int k = 0; k < iterations; ++k) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      ap[i] = 4 * p[i] - (i < n ? 0 : p[i - n]) - (i + n < x.size() ? p[i + n] : 0) -
              (i % n == 0 ? 0 : p[i - 1]) - ((i + 1) % n == 0 ? 0 : p[i + 1]);
    }
    const double rr = dot(r, r);
    const double alpha = rr / dot(p, ap);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += alpha * p[i], r[i] -= alpha * ap[i];
    const double beta = dot(r, r) / rr;
    for (std::size_t i = 0; i < x.size(); ++i) p[i] = r[i] + beta * p[i];
  }
  return x;
}

/// One V-cycle on a square of `n` x `n`, with plain loops.
void serialCycle(std::vector<double>& u, const std::vector<double>& f, std::size_t n) {
  const auto at = [](const std::vector<double>& v, std::size_t side, std::size_t y, std::size_t x) {
    return y < side && x < side ? v[y * side + x] : 0;
  };
  const auto residual = [&] {
    std::vector<double> r = f;
    for (std::size_t i = 0, y = 0, x = 0; i < r.size(); ++i, y = i / n, x = i % n)
      r[i] -= 4 * u[i] - at(u, n, y - 1, x) - at(u, n, y + 1, x) - at(u, n, y, x - 1) -
              at(u, n, y, x + 1);
    return r;
  };
  const auto smooth = [&] {
    for (int sweep = 0; sweep < samples::kSmoothingSweeps; ++sweep) {
      const std::vector<double> r = residual();
      for (std::size_t i = 0; i < u.size(); ++i)
        u[i] += (n == 1 ? 1 : samples::kJacobiWeight) * r[i] / 4;
    }
  };
  smooth();
  if (n == 1) return;
  const std::size_t m = n / 2;
  // Calls `link(coarse, fine, weight)` for the nine fine points around each coarse one.
  const auto forEachLink = [&](const auto& link) {
    for (std::size_t k = 0; k < 9 * m * m; ++k) {
      const std::size_t c = k / 9, dy = k % 9 / 3, dx = k % 3;
      link(c, (c / m * 2 + dy) * n + c % m * 2 + dx, (dy == 1 ? 1 : 0.5) * (dx == 1 ? 1 : 0.5));
    }
  };
  const std::vector<double> r = residual();
  std::vector<double> coarse(m * m);
  std::vector<double> error(m * m);
  forEachLink(
      [&](std::size_t c, std::size_t fine, double weight) { coarse[c] += weight * r[fine]; });
  serialCycle(error, coarse, m);
  forEachLink(
      [&](std::size_t c, std::size_t fine, double weight) { u[fine] += weight * error[c]; });
  smooth();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sample_programs, Fresh)

BOOST_AUTO_TEST_CASE(checksumIsAdler32) {
  using Bytes = MirroredVector<std::uint8_t>;
  BOOST_CHECK_EQUAL(samples::adler32(Bytes()), 1);
  BOOST_CHECK_EQUAL(samples::adler32(Bytes(std::string("Wikipedia"))), 0x11E60398);
  std::mt19937 random(3);
  Bytes bytes;
  std::uint32_t a = 1;
  std::uint32_t b = 0;
  for (int k = 0; k < 1'000'003; ++k) {
    bytes.push_back(static_cast<std::uint8_t>(random()));
    a = (a + bytes.back()) % 65521;
    b = (b + a) % 65521;
  }
  BOOST_CHECK_EQUAL(samples::adler32(bytes), b << 16U | a);
}

BOOST_AUTO_TEST_CASE(heatAgreesWithASerialVersionAndDownloadsNothing) {
  const auto plate = samples::simulateHeat(260, 40);
  BOOST_CHECK_EQUAL(takeTraffic().down, 0);
  BOOST_CHECK_LT(largestDifference(plate, serialHeat(260, 40)), 1e-4);
}

BOOST_AUTO_TEST_CASE(nbodyAgreesWithASerialVersion) {
  BOOST_CHECK_LT(
      largestDifference(stateOf(samples::simulateBodies(300, 10)), stateOf(serialBodies(300, 10))),
      1e-5);
}

BOOST_AUTO_TEST_CASE(conjugateGradientAgreesWithASerialVersionAndLeavesTheHostOut) {
  const samples::CsrMatrix matrix = samples::makeLaplacian(260);
  samples::ConjugateGradient solver(matrix, samples::Vector(matrix.rows(), 1.0));
  solver.iterate();
  takeTraffic();
  for (int k = 1; k < 20; ++k) solver.iterate();
  const Traffic traffic = takeTraffic();
  BOOST_CHECK_EQUAL(traffic.up + traffic.down, 0);
  BOOST_CHECK_LT(largestDifference(solver.solution(), serialConjugateGradient(260, 20)), 1e-6);
}

BOOST_AUTO_TEST_CASE(multigridAgreesWithASerialVersionAndConverges) {
  constexpr std::size_t kSide = 127;
  samples::Multigrid solver(kSide);
  const double start = solver.residual();
  const std::vector<double> f(solver.source().begin(), solver.source().end());
  std::vector<double> u(f.size());
  for (int k = 0; k < 3; ++k) solver.cycle(), serialCycle(u, f, kSide);
  BOOST_CHECK_LT(largestDifference(solver.solution(), u), 1e-10);
  BOOST_CHECK_LT(solver.residual(), 0.01 * start);
}

BOOST_AUTO_TEST_CASE(resampleByAThirdOfATurnPermutesTheAxes) {
  constexpr std::size_t kSize = 41;
  const samples::Volume volume = samples::makeVolume(kSize);
  const samples::Volume turned = samples::rotate(volume, 120);
  const Traffic traffic = takeTraffic();
  BOOST_CHECK_EQUAL(traffic.up + traffic.down, 0);
  std::vector<float> expected(volume.size());
  for (std::size_t i = 0; i < volume.size(); ++i) {
    expected[i] = volume(i % kSize, i / kSize / kSize, i / kSize % kSize);
  }
  BOOST_CHECK_GT(largestDifference(volume, expected), 0.5);
  BOOST_CHECK_LT(largestDifference(turned, expected), 1e-5);
}

BOOST_AUTO_TEST_CASE(resampleAgreesWithASerialVersion) {
  constexpr std::size_t kSize = 40;
  const samples::Volume volume = samples::makeVolume(kSize);
  const samples::Rotation rotation(kSize, 30);
  std::vector<double> expected;
  for (std::size_t i = 0; i < volume.size(); ++i) {
    const samples::Point from = rotation.origin({i / kSize / kSize, i / kSize % kSize, i % kSize});
    expected.push_back(serialTrilinear(volume, {from.z, from.y, from.x}));
  }
  BOOST_CHECK_LT(largestDifference(samples::rotate(volume, 30), expected), 3.0 / 256);
}

BOOST_AUTO_TEST_SUITE_END()
