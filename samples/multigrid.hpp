#pragma once

#include <cmath>
#include <vector>

#include <mirrored/mirrored.hpp>

#include "command_line.hpp"

// Poisson's equation on a square with zero edges: 4 u - (the four neighbours of u) = f. A level has
// 2 n + 1 points along each edge where the next has n, whose point i is its point 2 i + 1.
namespace samples {

using Plane = mirrored::MirroredGrid<double>;
using Around = mirrored::Window<double>;

inline constexpr double kJacobiWeight = 0.8;
inline constexpr int kSmoothingSweeps = 2;

struct Residual {
  MIRRORED_FN double operator()(Around u, double f) const {
    return f - (4 * u(0, 0) - u(-1, 0) - u(1, 0) - u(0, -1) - u(0, 1));
  }
};

struct Smooth {
  MIRRORED_FN double operator()(Around u, double f) const {
    return u(0, 0) + kJacobiWeight / 4 * Residual{}(u, f);
  }
};

/// The first sweep on a coarse level, whose `u` starts as zero.
struct SmoothFromZero {
  double weight;

  MIRRORED_FN double operator()(double f) const { return weight / 4 * f; }
};

/// Full weighting, times the 4 by which the squared spacing grows.
struct Restrict {
  MIRRORED_FN double operator()(Around r) const {
    return r(0, 0) + (r(-1, 0) + r(1, 0) + r(0, -1) + r(0, 1)) / 2 +
           (r(-1, -1) + r(-1, 1) + r(1, -1) + r(1, 1)) / 4;
  }
};

/// Adds the bilinear interpolation of the coarse error. An even point lies between two coarse ones.
struct Correct {
  MIRRORED_FN double operator()(double u, Around e, mirrored::Coordinates<2> at) const {
    const int dy = at[0] % 2 == 0 ? -1 : 0;
    const int dx = at[1] % 2 == 0 ? -1 : 0;
    return u + (e(0, 0) + e(dy, 0) + e(0, dx) + e(dy, dx)) / 4;
  }
};

struct Square {
  MIRRORED_FN double operator()(double x) const { return x * x; }
};

/// A random source in [-1, 1).
struct Noise {
  MIRRORED_FN double operator()(mirrored::Random random) const { return 2 * random.uniform() - 1; }
};

/// Solves for a random `f` by V-cycles.
class Multigrid {
 public:
  /// `side` is one less than a power of two.
  explicit Multigrid(std::size_t side,
                     const mirrored::Context& context = mirrored::Context::global()) {
    if ((side & (side + 1)) != 0)
      throw std::invalid_argument("the side must be 1, 3, 7, 15 and so on");
    for (; side != 0; side /= 2) levels_.emplace_back(side, context);
    Plane& f = levels_.front().f;
    mirrored::map(f, Noise{}, mirrored::randoms(f.size(), 1));
  }

  /// Queues one V-cycle.
  void cycle() {
    smooth(levels_.front(), kSmoothingSweeps);
    for (std::size_t k = 1; k < levels_.size(); ++k) descend(levels_[k - 1], levels_[k]);
    for (std::size_t k = levels_.size() - 1; k > 0; --k) ascend(levels_[k], levels_[k - 1]);
  }

  /// The length of the residual. It waits for the cycles so far.
  [[nodiscard]] double residual() const {
    const Level& top = levels_.front();
    return std::sqrt(mirrored::mapReduce(0.0, mirrored::Plus{}, Square{},
                                         mirrored::mapped(Residual{}, around(top.u), top.f)));
  }
  [[nodiscard]] const Plane& source() const { return levels_.front().f; }
  [[nodiscard]] const Plane& solution() const { return levels_.front().u; }

 private:
  struct Level {
    // By default a small grid takes fewer devices, and so would lie elsewhere than the next larger.
    Level(std::size_t side, const mirrored::Context& context)
        : u({side, side}, context), f(u), spare(u) {
      const std::vector<double> equal(static_cast<std::size_t>(context.deviceCount()), 1);
      for (Plane* const plane : {&u, &f, &spare})
        plane->distribute(side < 63 ? mirrored::Distribution::single(0)
                                    : mirrored::Distribution::weighted(equal));
    }

    Plane u, f, spare;
  };

  static auto around(const Plane& plane)
      -> decltype(mirrored::window(plane, 1, mirrored::Edge::clamp())) {
    return mirrored::window(plane, 1, mirrored::Edge::constant(0));
  }

  static void smooth(Level& level, int sweeps) {
    for (int k = 0; k < sweeps; ++k) {
      mirrored::map(level.spare, Smooth{}, around(level.u), level.f);
      level.u.swap(level.spare);
    }
  }

  // On the level of one point, a sweep of weight 1 is the solution.
  static void descend(Level& fine, Level& coarse) {
    mirrored::map(fine.spare, Residual{}, around(fine.u), fine.f);
    const std::size_t inner = fine.u.extent(0) - 1;
    const auto odd =
        mirrored::window(fine.spare.box({1, 1}, {inner, inner}), 1, mirrored::Edge::constant(0));
    mirrored::map(coarse.f, Restrict{}, odd.stride(2));
    mirrored::map(coarse.u, SmoothFromZero{coarse.u.size() == 1 ? 1 : kJacobiWeight}, coarse.f);
    smooth(coarse, kSmoothingSweeps - 1);
  }

  static void ascend(const Level& coarse, Level& fine) {
    mirrored::map(fine.u, Correct{}, fine.u, around(coarse.u).repeat(2), mirrored::indices(fine.u));
    smooth(fine, kSmoothingSweeps);
  }

  std::vector<Level> levels_;
};

}  // namespace samples
