#include "mirrored/runtime/window_axis.hpp"

#include <algorithm>

namespace mirrored::detail {
namespace {

Range inclusive(std::ptrdiff_t first, std::ptrdiff_t last) {
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(last + 1)};
}

/// A run that holds all the indices that stand in for `first` to `last`, which lie outside one
/// face.
Range folded(EdgeRule rule, std::ptrdiff_t first, std::ptrdiff_t last, std::ptrdiff_t extent) {
  if (first > last || rule == EdgeRule::constant) return {};
  const std::ptrdiff_t a = foldIndex(rule, first, extent);
  const std::ptrdiff_t b = foldIndex(rule, last, extent);
  const bool turnsOrJumps = (rule == EdgeRule::wrap ? b - a : std::abs(b - a)) != last - first;
  if (rule != EdgeRule::clamp && turnsOrJumps) return inclusive(0, extent - 1);
  return inclusive(std::min(a, b), std::max(a, b));
}

}  // namespace

// Windows that cross both faces read all that lies between, so at most one run is apart.
Reach WindowAxis::reachOf(Range positions) const {
  if (positions.empty()) return {};
  const std::ptrdiff_t first = centreOf(static_cast<std::ptrdiff_t>(positions.begin)) - radius;
  const std::ptrdiff_t last = centreOf(static_cast<std::ptrdiff_t>(positions.end - 1)) + radius;
  Reach reach;
  if (first < extent)
    reach.near = inclusive(std::max<std::ptrdiff_t>(first, 0), std::min(last, extent - 1));
  for (const Range run :
       {folded(low, first, -1, extent), folded(high, std::max(first, extent), last, extent)}) {
    const Range both = reach.near.hull(run);
    if (both.size() <= reach.near.size() + run.size()) {
      reach.near = both;
    } else {
      reach.far = run;
    }
  }
  return reach;
}

}  // namespace mirrored::detail
