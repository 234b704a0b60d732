#pragma once

#include <span>

#include "../harness.hpp"

// The host's part of a program that uses the GPU once.
namespace cold {

inline void fill(std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = bench::RandomFloat{1}(i);
}

inline double sample(std::span<const float> values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); i += 4099) sum += values[i];
  return sum;
}

}  // namespace cold
