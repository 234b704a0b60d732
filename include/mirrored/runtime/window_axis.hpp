#pragma once

#include <cstdint>

#include "mirrored/coherence/range.hpp"
#include "mirrored/device/annotations.hpp"

namespace mirrored::detail {

enum class EdgeRule : std::uint8_t { clamp, wrap, reflect, constant };

/// The index within [0, extent) that stands in for `index`, which lies outside it.
MIRRORED_FN constexpr std::ptrdiff_t foldIndex(EdgeRule rule, std::ptrdiff_t index,
                                               std::ptrdiff_t extent) {
  if (rule == EdgeRule::clamp || extent == 1) return index < 0 ? 0 : extent - 1;
  const std::ptrdiff_t period = rule == EdgeRule::wrap ? extent : 2 * extent - 2;
  const std::ptrdiff_t rest = index % period;
  const std::ptrdiff_t phase = rest < 0 ? rest + period : rest;
  return phase < extent ? phase : period - phase;
}

/// The indices that windows read along an axis. `far` are those that wrapping round finds apart
/// from the others.
struct Reach {
  Range near;
  Range far;
};

/// Where windows lie along one axis of an array. A *position* numbers the windows, and an *index*
/// the array's elements.
struct WindowAxis {
  std::ptrdiff_t extent = 1;  ///< Of the array.
  std::ptrdiff_t radius = 0;
  std::ptrdiff_t origin = 0;  ///< The centre of the first window.
  std::ptrdiff_t stride = 1;
  std::ptrdiff_t repeat = 1;
  EdgeRule low = EdgeRule::clamp;
  EdgeRule high = EdgeRule::clamp;

  [[nodiscard]] std::ptrdiff_t centreOf(std::ptrdiff_t position) const {
    return origin + position * stride / repeat;
  }
  /// The first position whose centre is at or after `index`.
  [[nodiscard]] std::ptrdiff_t positionAt(std::ptrdiff_t index) const {
    return index <= origin ? 0 : ((index - origin - 1) / stride + 1) * repeat;
  }
  /// Unless it does, no index is `Reach::far`.
  [[nodiscard]] bool wraps() const { return low == EdgeRule::wrap || high == EdgeRule::wrap; }
  /// What the windows at some positions read.
  [[nodiscard]] Reach reachOf(Range positions) const;
};

}  // namespace mirrored::detail
