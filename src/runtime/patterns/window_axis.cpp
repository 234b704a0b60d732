#include "mirrored/runtime/window_axis.hpp"

#include <algorithm>

namespace mirrored::detail {
namespace {

Range inclusive(std::ptrdiff_t first, std::ptrdiff_t last) {
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(last + 1)};
}

/// The indices that stand in for `first` to `last`, which lie outside one face.
Reach folded(EdgeRule rule, std::ptrdiff_t first, std::ptrdiff_t last, std::ptrdiff_t extent) {
  if (first > last || rule == EdgeRule::constant) return {};
  const std::ptrdiff_t a = foldIndex(rule, first, extent);
  const std::ptrdiff_t b = foldIndex(rule, last, extent);
  const std::ptrdiff_t steps = last - first;
  if (rule == EdgeRule::clamp) return {inclusive(a, a), {}};
  if (steps >= (rule == EdgeRule::wrap ? extent - 1 : 2 * extent - 2))
    return {inclusive(0, extent - 1), {}};
  if (rule == EdgeRule::wrap)
    return a <= b ? Reach{inclusive(a, b), {}} : Reach{inclusive(a, extent - 1), inclusive(0, b)};
  // A mirror image turns round at each multiple of the last index: at the end if that is odd.
  Range run = inclusive(std::min(a, b), std::max(a, b));
  for (std::ptrdiff_t turn = first / (extent - 1); turn * (extent - 1) <= last; ++turn) {
    const std::ptrdiff_t end = turn % 2 == 0 ? 0 : extent - 1;
    if (turn * (extent - 1) >= first) run = run.hull(inclusive(end, end));
  }
  return {run, {}};
}

}  // namespace

// Windows that cross both faces read all that lies between, so at most one run is apart. What
// lies below the array ends at -1, and so wraps round in one piece.
Reach WindowAxis::reachOf(Range positions) const {
  if (positions.empty()) return {};
  const std::ptrdiff_t first = centreOf(static_cast<std::ptrdiff_t>(positions.begin)) - radius;
  const std::ptrdiff_t last = centreOf(static_cast<std::ptrdiff_t>(positions.end - 1)) + radius;
  Reach reach;
  if (first < extent)
    reach.near = inclusive(std::max<std::ptrdiff_t>(first, 0), std::min(last, extent - 1));
  // Clamping reads the index at the face, which is among the near ones.
  const auto addsNothing = [](EdgeRule rule) {
    return rule == EdgeRule::clamp || rule == EdgeRule::constant;
  };
  if (first < extent && (first >= 0 || addsNothing(low)) && (last < extent || addsNothing(high)))
    return reach;
  const Reach below = folded(low, first, -1, extent);
  const Reach above = folded(high, std::max(first, extent), last, extent);
  for (const Range run : {below.near, above.near, above.far}) {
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
