#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <mirrored/containers/vector.hpp>
#include <mirrored/device/annotations.hpp>

#include "report.hpp"

namespace bench {

/// The floats in 1 GiB.
inline constexpr std::size_t kLarge = std::size_t{1} << 28;

using Floats = mirrored::MirroredVector<float>;

/// One emulated device, for what only the host's work decides.
const mirrored::Context& emulated();

/// 1234567 as "1,234,567".
std::string withCommas(std::size_t number);

void require(bool holds, const char* what);
void requireClose(double value, double expected, const char* what);

/// Random bits for each index, the same on host and device.
struct RandomBits {
  std::uint64_t seed;

  MIRRORED_FN std::uint32_t operator()(std::size_t index) const {
    std::uint64_t bits = (index + (seed << 40U)) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 31U)) * 0xD6E8FEB86659FD93U;
    return static_cast<std::uint32_t>(bits >> 32U);
  }
};

/// A float in [0, 1) for each index.
struct RandomFloat {
  std::uint64_t seed;

  MIRRORED_FN float operator()(std::size_t index) const {
    return static_cast<float>(RandomBits{seed}(index) >> 8U) * 0x1p-24F;
  }
};

struct Saxpy {
  MIRRORED_FN float operator()(float x, float y) const { return 0.5F * x + y; }
};

struct AddOne {
  MIRRORED_FN float operator()(float a) const { return a + 1; }
};

/// One way to do some work.
struct Contender {
  std::string name;
  std::function<void()> run;              ///< Returns once the work is finished.
  Target target{};                        ///< What we aim for beside it.
  std::function<void()> prepare = [] {};  ///< Comes before each `run`, and is not timed.
};

/// The work that some contenders do.
struct Work {
  std::string name;
  int rounds;
  int callsPerRun = 1;  ///< Times are reported for one call.
  double fraction = 0;  ///< See `Result`.
};

/// Times the contenders in turn, and reports the median of the first, which is ours, beside each
/// of the others'. All are run equally often.
void compare(const Work& work, const std::vector<Contender>& contenders);

double microsecondsOf(const std::function<void()>& run);
double median(std::vector<double> values);

}  // namespace bench
