#pragma once

#include "mirrored/skeletons/cpu/track.hpp"

namespace mirrored::detail::cpu {

/// Refers to a function, so that one copy of the code that calls it serves all users' functions.
template <std::copy_constructible... Arguments>
class CallbackRef {
 public:
  template <std::invocable<const Arguments&...> Body>
  explicit CallbackRef(const Body* body)
      : body_(body), call_([](const void* erased, const Arguments&... arguments) {
          (*static_cast<const Body*>(erased))(arguments...);
        }) {}

  void operator()(const Arguments&... arguments) const { call_(body_, arguments...); }

 private:
  const void* body_;
  void (*call_)(const void*, const Arguments&...);
};

/// The order in which a thread takes the positions of a grid. It goes through blocks that fit the
/// cache: the middle of each row in turn, and then the other columns, on tracks down the block.
/// Narrow rows have no middle, and if their sources allow it, one track takes them whole.
template <std::size_t Rank>
  requires(Rank >= 1)
struct GridWalk {
  static constexpr std::size_t kBlock = 4096;
  /// A track of fewer steps does not repay its readers.
  static constexpr std::size_t kShortestTrack = 8;
  /// The most positions at each step of a track.
  static constexpr std::size_t kWidestTrack = 16;
  /// The cost of beginning a row, and of a position on a track, as in `TrackLimits`.
  static constexpr std::size_t kRowCost = 20;
  static constexpr std::size_t kTrackCost = 2;

  /// `limitsOf(axis, width)` gives those of all the operands.
  template <std::invocable<std::size_t, std::size_t> LimitsOf>
  GridWalk(const Space<Rank>& space, std::size_t count, const LimitsOf& limitsOf)
      : rowLength(static_cast<std::size_t>(space.extents[0])),
        slab(rowLength),
        middle(Track<Rank>{0, {}, 0, 1, rowLength}.interiorIn(space)) {
    if constexpr (Rank > 1) {
      const bool areLong = chooseAxis(space, count) >= 2 * kShortestTrack;
      if (areLong && slab <= kWidestTrack && usableSteps(limitsOf(axis, slab)) != 0) width = slab;
      const TrackLimits down = limitsOf(axis, width);
      stepsDown = usableSteps(down);
      stepsAcross = usableSteps(limitsOf(0, 1));
      const bool isNarrow = middle.size() * (down.cost + kTrackCost) < kRowCost;
      if (areLong && stepsDown != 0 && (width == slab || isNarrow)) middle = {};
    }
  }

  /// The nearest range to `chunk` that divides no step of a track.
  [[nodiscard]] Range aligned(Range chunk) const {
    return {chunk.begin / width * width, chunk.end / width * width};
  }

  /// Is given a block, to do the middle of each of its rows.
  using DoRows = CallbackRef<Range>;
  /// Is given a track, and the most steps that readers may take at a time, or 0 for no readers.
  using DoTrack = CallbackRef<Track<Rank>, std::size_t>;

  /// Does each position of `range` once. A part of a step at either end is a track of its own.
  [[gnu::noinline]] void run(Range range, const Space<Rank>& space, DoRows doRows,
                             DoTrack doTrack) const {
    while (!range.empty()) {
      const std::size_t skipped = (space.start + range.begin) % width;
      if (skipped != 0 || range.size() < width) {
        const std::size_t count = std::min(range.size(), width - skipped);
        doTrack({range.begin, space.positionOf(space.start + range.begin), 0, 1, count}, 0);
        range.begin += count;
      } else {
        const Range block = firstBlock({range.begin, range.end - range.size() % width}, space);
        if (!middle.empty()) doRows(block);
        runColumns(block, space, doTrack);
        range.begin = block.end;
      }
    }
  }

  std::size_t rowLength;
  std::size_t axis = Rank == 1 ? 0 : 1;  ///< That of the tracks down a block.
  std::size_t slab;                      ///< The positions for each index along `axis`.
  std::size_t width = 1;                 ///< That of the tracks down a block.
  Range middle;                          ///< The columns that are done row by row.
  std::size_t stepsDown = 0;             ///< The most that readers take at a time along `axis`.
  std::size_t stepsAcross = 0;           ///< The same along a row.

 private:
  /// The first block of `rest`. No track in it passes the end of its axis.
  [[nodiscard]] Range firstBlock(Range rest, const Space<Rank>& space) const {
    if constexpr (Rank == 1) return rest;
    const std::size_t sheet = slab * static_cast<std::size_t>(space.extents[axis]);
    const std::size_t left = sheet - (space.start + rest.begin) % sheet;
    const std::size_t most = std::max(kBlock / slab, kShortestTrack) * slab;
    return {rest.begin, rest.begin + std::min({rest.size(), left, most})};
  }

  /// Does the columns of a block that are not in the middle.
  void runColumns(Range block, const Space<Rank>& space, DoTrack doTrack) const {
    for (std::size_t i = block.begin; i < std::min(block.end, block.begin + slab);) {
      const PerAxis start = space.positionOf(space.start + i);
      const auto column = static_cast<std::size_t>(start[0]);
      if (middle.begin <= column && column < middle.end) {
        i += middle.end - column;
      } else {
        doTrack({i, start, axis, slab, ceilDiv(block.end - i, slab), width}, stepsDown);
        i += width;
      }
    }
  }

  static std::size_t usableSteps(const TrackLimits& limits) {
    return limits.steps >= 2 * kShortestTrack ? limits.steps : 0;
  }

  /// Takes the axis on which tracks are longest, and returns their length.
  std::size_t chooseAxis(const Space<Rank>& space, std::size_t count) {
    std::size_t longest = 0;
    for (std::size_t k = 1, stride = rowLength; k < Rank; ++k) {
      const auto extent = static_cast<std::size_t>(space.extents[k]);
      const std::size_t length = std::min(extent, std::min(count, kBlock) / stride);
      if (length > longest) {
        longest = length;
        axis = k;
        slab = stride;
      }
      stride *= extent;
    }
    return longest;
  }
};

}  // namespace mirrored::detail::cpu
