#pragma once

#include "mirrored/skeletons/cpu/map.hpp"

// A map with windows or boxes among its operands.

namespace mirrored::detail::cpu {

/// Does `run`, which lies along the fastest axis: its two ends with care, the rest with SIMD.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
MIRRORED_DETAIL_INLINE void gridRun(Range run, const Space<Rank>& space, const F& f, const Out& out,
                                    const Sources&... sources) {
  const PerAxis start = space.positionOf(space.start + run.begin);
  const auto siteAt = [&](std::size_t k, Zone zone) {
    return Site<Rank>{run.begin + k, start, zone, 0, static_cast<std::ptrdiff_t>(k)};
  };
  const auto countBefore = [&](std::ptrdiff_t x) {
    return std::min(run.size(),
                    static_cast<std::size_t>(std::max<std::ptrdiff_t>(x - start[0], 0)));
  };
  Range interior;
  if (space.isInterior(start, 1)) {
    interior.begin = countBefore(space.interiorBegin[0]);
    interior.end = std::max(interior.begin, countBefore(space.interiorEnd[0]));
  }
  const auto line = out.from(siteAt(0, Zone::anywhere));
  storeEach(line, interior, [&]([[maybe_unused]] std::size_t k, const auto& store) {
    store(f(argumentOf(sources, siteAt(k, Zone::interior))...));
  });
  for (const Range end : {Range{0, interior.begin}, Range{interior.end, run.size()}}) {
    for (std::size_t k = end.begin; k < end.end; ++k)
      line.store(k, f(argumentOf(sources, siteAt(k, Zone::anywhere))...));
  }
}

// The arguments are copies, so that the compiler knows that no store changes them. Left to itself
// it finds the user's function too long to inline, although in the interior most of that falls
// away.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[gnu::flatten]] void gridChunk(
    Range chunk, const Space<Rank> space, const F& f, const Out out,
    const Sources... sources) {  // NOLINT(performance-unnecessary-value-param)
  const std::size_t line = Rank == 1 ? chunk.end : static_cast<std::size_t>(space.extents[0]);
  while (!chunk.empty()) {
    const Range run{chunk.begin, std::min(chunk.end, (chunk.begin / line + 1) * line)};
    gridRun(run, space, f, out, sources...);
    chunk.begin = run.end;
  }
}

/// Does the `count` elements of a part that has whole rows.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
void gridMap(std::size_t count, const Space<Rank>& space, const F& f, const Out& out,
             const Sources&... sources) {
  forEachChunk(count,
               [&](std::size_t, Range chunk) { gridChunk(chunk, space, f, out, sources...); });
}

}  // namespace mirrored::detail::cpu
