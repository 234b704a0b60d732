#pragma once

#include <cmath>
#include <random>

#include <mirrored/mirrored.hpp>

#include "command_line.hpp"

namespace samples {

struct Body {
  std::array<float, 3> position;
  std::array<float, 3> velocity;
  float mass;
};

inline constexpr float kTimeStep = 0.005F;
inline constexpr float kSoftening = 0.01F;
inline constexpr std::size_t kBrakedPerStep = 3;

/// Moves one body in the pull of all of them.
struct Advance {
  MIRRORED_FN Body operator()(Body body, mirrored::Span<const Body> all) const {
    std::array<float, 3> pull{};
    for (const Body& other : all) {
      std::array<float, 3> towards{};
      float squared = kSoftening;
      for (std::size_t k = 0; k < 3; ++k) {
        towards[k] = other.position[k] - body.position[k];
        squared += towards[k] * towards[k];
      }
      const float strength = other.mass / (squared * std::sqrt(squared));
      for (std::size_t k = 0; k < 3; ++k) pull[k] += strength * towards[k];
    }
    for (std::size_t k = 0; k < 3; ++k) {
      body.velocity[k] += kTimeStep * pull[k];
      body.position[k] += kTimeStep * body.velocity[k];
    }
    return body;
  }
};

struct KineticEnergy {
  MIRRORED_FN float operator()(const Body& body) const {
    const auto& v = body.velocity;
    return body.mass * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2;
  }
};

/// Bodies at rest in a cube, of total mass 1.
inline std::vector<Body> makeCloud(std::size_t count) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> place(-1, 1);
  std::vector<Body> bodies(count);
  for (Body& body : bodies) {
    body = {{place(random), place(random), place(random)}, {}, 1 / static_cast<float>(count)};
  }
  return bodies;
}

/// Which body the host brakes in its `turn` of a step.
inline std::size_t brakedBody(std::size_t step, std::size_t turn, std::size_t count) {
  return (step * kBrakedPerStep + turn) * 7919 % count;
}

inline void brake(Body& body) {
  for (float& component : body.velocity) component /= 2;
}

inline mirrored::MirroredVector<Body> simulateBodies(std::size_t count, std::size_t steps) {
  mirrored::MirroredVector<Body> bodies(makeCloud(count));
  mirrored::MirroredVector<Body> next(count, mirrored::uninitialized);
  // A body is so much work that even a few are worth sharing between devices.
  const auto devices = static_cast<std::size_t>(bodies.context().deviceCount());
  for (auto* vector : {&bodies, &next}) {
    vector->distribute(mirrored::Distribution::weighted(std::vector(devices, 1.0)));
  }
  Progress progress(steps);
  const mirrored::LaunchBatch batch;
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t turn = 0; turn < kBrakedPerStep; ++turn) {
      bodies.update(brakedBody(step, turn, count), brake);
    }
    mirrored::map(next, Advance{}, bodies, mirrored::whole(bodies));
    bodies.swap(next);
    progress.reached(step);
  }
  return bodies;
}

}  // namespace samples
