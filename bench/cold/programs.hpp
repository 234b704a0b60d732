#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace cold {

inline constexpr double kTolerance = 1e-10;
inline constexpr std::size_t kHeatSteps = 4000;
inline constexpr std::size_t kBodySteps = 50;

/// Programs by name. Each takes a size, and gives a figure on which its versions must agree.
using Programs = std::map<std::string, double (*)(std::size_t)>;

Programs withMirrored();
Programs withThrust();

}  // namespace cold
