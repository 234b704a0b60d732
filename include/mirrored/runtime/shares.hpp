#pragma once

#include <algorithm>

#include "mirrored/coherence/range.hpp"

// How items are shared, among devices and among processes alike.

namespace mirrored::detail {

/// The `k`th of `parts` consecutive shares of `total` items, which differ by at most one.
constexpr Range evenShare(std::size_t total, std::size_t k, std::size_t parts) {
  const auto border = [&](std::size_t n) { return total / parts * n + total % parts * n / parts; };
  return {border(k), border(k + 1)};
}

/// `items` and `radius` more on each side, within `total`.
constexpr Range withHalo(Range items, std::size_t radius, std::size_t total) {
  return {items.begin - std::min(items.begin, radius), std::min(total, items.end + radius)};
}

/// Which of a stencil's rows a buffer holds: those from `start` on, round the end of the array,
/// less `gap` of them after the first `gapAt`.
struct FarRows {
  std::size_t start = 0;
  std::size_t gapAt = 0;
  std::size_t gap = 0;

  /// Where in the buffer one of them is.
  [[nodiscard]] constexpr std::size_t placeOf(std::size_t row, std::size_t total) const {
    const std::size_t distance = row < start ? row + total - start : row - start;
    return distance < gapAt ? distance : distance - gap;
  }
};

/// Where a job's items lie in a larger job, which several processes share.
struct Frame {
  std::size_t first = 0;
  std::size_t total = 0;     ///< 0 if there is no larger job.
  Range only = kEverything;  ///< The job's own items that are to be done.
  bool hasGhosts = false;    ///< Whether the last operand holds the rows of other processes.
  FarRows ghosts{};
};

}  // namespace mirrored::detail
