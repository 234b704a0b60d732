#pragma once

#include <cmath>
#include <numbers>

#include <mirrored/mirrored.hpp>

#include "command_line.hpp"

namespace samples {

inline constexpr float kDiffusion = 0.2F;
inline constexpr float kHot = 100;

struct Diffuse {
  MIRRORED_FN float operator()(mirrored::Window<float> t) const {
    return t(0, 0) + kDiffusion * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) - 4 * t(0, 0));
  }
};

/// The hot spot goes once round the centre.
inline mirrored::Coordinates<2> hotSpot(std::size_t size, std::size_t step, std::size_t steps) {
  const double angle =
      2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps);
  const auto place = [&](double offset) {
    return static_cast<std::size_t>(static_cast<double>(size) * (0.5 + 0.3 * offset));
  };
  return {place(std::sin(angle)), place(std::cos(angle))};
}

/// The temperature of a square plate with insulated edges.
inline mirrored::MirroredGrid<float> simulateHeat(std::size_t size, std::size_t steps) {
  mirrored::MirroredGrid<float> plate({size, size});
  mirrored::MirroredGrid<float> next({size, size});
  Progress progress(steps);
  const mirrored::LaunchBatch batch;
  for (std::size_t step = 0; step < steps; ++step) {
    const auto [y, x] = hotSpot(size, step, steps);
    plate.set(y, x, kHot);
    mirrored::stencil(next, Diffuse{}, plate, 1, mirrored::Edge::clamp());
    plate.swap(next);
    progress.reached(step);
  }
  return plate;
}

}  // namespace samples
