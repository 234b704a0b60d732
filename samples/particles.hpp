#pragma once

#include <cmath>
#include <random>

#include <mirrored/algorithms.hpp>

// Soft balls in a cube. Lengths are in cells, whose side is the reach of the force.

namespace samples {

struct alignas(16) Ball {
  float x, y, z, mass;
};

struct alignas(16) Velocity {
  float x, y, z;
};

using Cell = std::uint32_t;

inline constexpr float kBallStep = 0.01F;
inline constexpr float kStiffness = 25;
inline constexpr std::size_t kAddedBalls = 4;
inline constexpr std::size_t kRemovedBalls = 3;

/// The push that `ball` gets from `other` in one step, added to its `velocity`.
MIRRORED_FN inline void repel(Velocity& velocity, const Ball& ball, const Ball& other) {
  const float x = ball.x - other.x, y = ball.y - other.y, z = ball.z - other.z;
  const float squared = x * x + y * y + z * z;
  const float overlap = squared < 1 ? 1 - squared : 0;
  const float push = kBallStep * kStiffness * other.mass * overlap * overlap;
  velocity = {velocity.x + push * x, velocity.y + push * y, velocity.z + push * z};
}

/// The walls are at 0 and `side - 1`.
MIRRORED_FN inline void move(Ball& ball, Velocity& velocity, Cell side) {
  const auto drift = [wall = static_cast<float>(side - 1)](float& place, float& speed) {
    place += kBallStep * speed;
    if (place < 0 || place > wall) speed = -speed;
    place = place < 0 ? 0 : place > wall ? wall : place;
  };
  drift(ball.x, velocity.x), drift(ball.y, velocity.y), drift(ball.z, velocity.z);
}

/// The share of a ball's mass that goes to the corner of a cell.
MIRRORED_FN inline float shareOf(const Ball& ball, Cell corner, Cell side) {
  const auto tent = [](float place, Cell node) {
    return std::max(1 - std::abs(place - static_cast<float>(node)), 0.F);
  };
  return ball.mass * tent(ball.x, corner % side) * tent(ball.y, corner / side % side) *
         tent(ball.z, corner / side / side);
}

struct CellOf {
  Cell side;

  MIRRORED_FN Cell operator()(const Ball& ball) const {
    return (static_cast<Cell>(ball.z) * side + static_cast<Cell>(ball.y)) * side +
           static_cast<Cell>(ball.x);
  }
};

/// The three cells along x are consecutive, so 27 cells are nine runs. At a wall a run takes in a
/// cell of the far side, whose balls are out of reach.
struct Collide {
  Cell side;

  MIRRORED_FN std::tuple<Ball, Velocity> operator()(Ball ball, Velocity velocity,
                                                    mirrored::SegmentWindow<Ball> cells) const {
    for (std::ptrdiff_t row = 0; row < 9; ++row) {
      const std::ptrdiff_t middle = ((row / 3 - 1) * side + row % 3 - 1) * side;
      for (const Ball other : cells.between(middle - 1, middle + 1)) repel(velocity, ball, other);
    }
    move(ball, velocity, side);
    return {ball, velocity};
  }
};

/// Each corner collects from the eight cells that it touches, so no two threads add to one.
struct Deposit {
  Cell side;

  MIRRORED_FN float operator()(std::size_t corner, mirrored::SegmentWindow<Ball> cells) const {
    float mass = 0;
    for (std::ptrdiff_t row = 0; row < 4; ++row) {
      const std::ptrdiff_t last = ((row / 2 - 1) * side + row % 2 - 1) * side;
      for (const Ball ball : cells.between(last - 1, last))
        mass += shareOf(ball, static_cast<Cell>(corner), side);
    }
    return mass;
  }
};

/// The host's choices, which are the same on every run.
class Director {
 public:
  explicit Director(Cell side) : wall_(static_cast<float>(side - 1)) {}

  Ball newBall() {
    return {wall_ * uniform(), wall_ * uniform(), wall_ * uniform(), 0.5F + uniform()};
  }
  std::vector<Ball> newBalls(std::size_t count) {
    std::vector<Ball> balls(count);
    for (Ball& ball : balls) ball = newBall();
    return balls;
  }
  std::size_t firstToRemove(std::size_t count) { return random_() % (count - kRemovedBalls + 1); }

 private:
  float uniform() { return static_cast<float>(random_() >> 40U) * 0x1p-24F; }

  float wall_;
  std::mt19937_64 random_{1};
};

class Particles {
 public:
  /// A cube with `side` cells along each edge, and `count` balls at rest.
  Particles(std::size_t side, std::size_t count,
            const mirrored::Context& context = mirrored::Context::global())
      : side_(checkedSide(side)),
        balls_(director_.newBalls(count), context),
        nextBalls_(context),
        velocities_(count, context),
        density_({side, side, side}, context),
        cells_(context),
        starts_(density_.size() + 1, context) {}

  void step() {
    using mirrored::indices;
    exchangeAFew();
    const std::size_t count = balls_.size();
    cells_.resize(count), nextBalls_.resize(count);

    // [cellLists]
    mirrored::map(cells_, CellOf{side_}, balls_);
    mirrored::sortByKey(cells_, balls_, velocities_);
    mirrored::lowerBound(starts_, cells_, indices(starts_.size()));
    const auto lists = mirrored::segments(balls_, starts_);
    const std::ptrdiff_t reach = side_ * side_ + side_ + 1;
    mirrored::map(mirrored::tie(nextBalls_, velocities_), Collide{side_}, balls_, velocities_,
                  lists.around(cells_, reach));
    // [cellLists]
    const auto corners = indices(density_.size());
    mirrored::map(density_, Deposit{side_}, corners, lists.around(corners, reach));
    balls_.swap(nextBalls_);
  }

  [[nodiscard]] const mirrored::MirroredVector<Ball>& balls() const { return balls_; }
  /// The mass at each cell's lowest corner, from before the last move.
  [[nodiscard]] const mirrored::MirroredGrid<float, 3>& density() const { return density_; }

 private:
  static Cell checkedSide(std::size_t side) {
    if (side < 4 || side > 1024) throw std::invalid_argument("the side must be from 4 to 1024");
    return static_cast<Cell>(side);
  }

  void exchangeAFew() {
    for (std::size_t k = 0; k < kAddedBalls; ++k)
      balls_.push_back(director_.newBall()), velocities_.push_back({});
    const std::size_t first = director_.firstToRemove(balls_.size());
    balls_.eraseAt(first, kRemovedBalls), velocities_.eraseAt(first, kRemovedBalls);
  }

  Cell side_;
  Director director_{side_};
  mirrored::MirroredVector<Ball> balls_, nextBalls_;
  mirrored::MirroredVector<Velocity> velocities_;
  mirrored::MirroredGrid<float, 3> density_;
  mirrored::MirroredVector<Cell> cells_;
  mirrored::MirroredVector<std::uint32_t> starts_;  // where each cell's balls begin
};

}  // namespace samples
