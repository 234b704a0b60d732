#pragma once

#include "mirrored/skeletons/cpu/grid_walk.hpp"
#include "mirrored/skeletons/cpu/map.hpp"

// A map with windows or boxes among its operands.
//
// The callers of the user's function are flattened. Left to itself the compiler finds it too long
// to inline, although in any one zone most of that falls away.

namespace mirrored::detail::cpu {

/// Does a track that is interior along its axis, with SIMD, and at most `steps` at a time.
template <std::size_t Rank, class F, Trivial... Each, std::move_constructible... Readers>
MIRRORED_DETAIL_INLINE void readTrack(const Track<Rank>& track, std::size_t steps, const F& f,
                                      const Sinks<Each...>& out, Readers&&... readers) {
  constexpr std::size_t kLength = ceilDiv(4096, std::max({sizeof(typename Each::Value)...}));
  AllTrackWriters<kLength, Each...> writers;
  if (track.width == 1) steps = std::min(steps, kLength);
  for (Range rest{0, track.steps}; !rest.empty(); rest.begin += std::min(steps, rest.size())) {
    const Track<Rank> part = track.part({rest.begin, rest.begin + std::min(steps, rest.size())});
    (readers.moveTo(part), ...);
    const Sinks<typename Each::Plain...> sinks{
        static_cast<TrackWriter<Each, kLength>&>(writers).open(out, part)...};
    storeEach(sinks, {0, part.size()},
              [&]([[maybe_unused]] std::size_t k, const auto& store)
                  __attribute__((flatten)) { store(f(readers(k, part.siteAt(k))...)); });
    (static_cast<TrackWriter<Each, kLength>&>(writers).close(part.size()), ...);
  }
}

/// Does any track: its two ends with care, and the rest with readers if they take some `steps`.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
[[gnu::flatten, gnu::noinline]] void gridTrack(const Track<Rank>& track,
                                               [[maybe_unused]] std::size_t steps,
                                               const Space<Rank>& space, const F& f, const Out& out,
                                               const Sources&... sources) {
  Range done;
  if constexpr (Rank > 1) {
    const Range interior = track.interiorIn(space);
    if (steps != 0 && interior.size() >= GridWalk<Rank>::kShortestTrack) {
      readTrack(track.part(interior), steps, f, out, TrackReader<Rank, Sources>(sources)...);
      done = interior.scaled(track.width);
    }
  }
  for (std::size_t k = 0; k < track.size() - done.size(); ++k) {
    const std::size_t i = track.index + (k < done.begin ? k : k + done.size()) * track.spacing();
    const Site<Rank> site{i, space.positionOf(space.start + i), Zone::anywhere};
    out.from(site).store(0, f(argumentOf(sources, site)...));
  }
}

/// Does the middle of each row in a block. The arguments are copies, so that the compiler knows
/// that no store changes them.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
// NOLINTBEGIN(performance-unnecessary-value-param)
[[gnu::flatten, gnu::noinline]] void gridRows(Range block, const GridWalk<Rank> walk,
                                              const Space<Rank> space, const F& f, const Out out,
                                              const Sources... sources) {
  // NOLINTEND(performance-unnecessary-value-param)
  while (!block.empty()) {
    const PerAxis start = space.positionOf(space.start + block.begin);
    const auto column = static_cast<std::size_t>(start[0]);
    const Track<Rank> row{block.begin, start, 0, 1,
                          std::min(block.size(), walk.rowLength - column)};
    const Range middle = row.interiorIn(space);
    block.begin += row.steps;
    if (!space.isInterior(start, 1)) {
      gridTrack(row.part(middle), walk.stepsAcross, space, f, out, sources...);
      continue;
    }
    const auto siteAt = [&](std::size_t k) {
      return Site<Rank>{row.index + k, start, Zone::interior, 0, static_cast<std::ptrdiff_t>(k)};
    };
    storeEach(out.from(siteAt(0)), middle,
              [&]([[maybe_unused]] std::size_t k, const auto& store)
                  __attribute__((flatten)) { store(f(argumentOf(sources, siteAt(k))...)); });
  }
}

/// Does a range of positions, on this thread.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
void gridChunk(Range chunk, const GridWalk<Rank>& walk, const Space<Rank>& space, const F& f,
               const Out& out, const Sources&... sources) {
  const auto doRows = [&](Range block) { gridRows(block, walk, space, f, out, sources...); };
  const auto doTrack = [&](const Track<Rank>& track, std::size_t steps) {
    gridTrack(track, steps, space, f, out, sources...);
  };
  using Walk = GridWalk<Rank>;
  walk.run(chunk, space, typename Walk::DoRows(&doRows), typename Walk::DoTrack(&doTrack));
}

/// The walk that suits these operands, over `count` positions. Maps with different functions share
/// its code.
template <std::size_t Rank, Trivial... Each, Source... Sources>
[[gnu::noinline]] GridWalk<Rank> walkOver(std::size_t count, const Space<Rank>& space,
                                          const Sinks<Each...>& out, const Sources&... sources) {
  return {space, count, [&](std::size_t axis, std::size_t width) {
            return (trackLimitsOf<Rank>(axis, width, sources...) + ... +
                    TrackWriter<Each, 1>::limitsOf(out, axis, width));
          }};
}

/// Does the `count` elements of a part that has whole rows.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
void gridMap(std::size_t count, const Space<Rank>& space, const F& f, const Out& out,
             const Sources&... sources) {
  if (count == 0) return;
  const GridWalk<Rank> walk = walkOver(count, space, out, sources...);
  forEachChunk(count, [&](std::size_t, Range chunk) {
    gridChunk(walk.aligned(chunk), walk, space, f, out, sources...);
  });
}

}  // namespace mirrored::detail::cpu
