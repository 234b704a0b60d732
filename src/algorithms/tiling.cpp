#include "mirrored/algorithms/tiling.hpp"

#include <concepts>

namespace mirrored::detail {
namespace {

std::size_t tilesIn(Range part) { return ceilDiv(part.size(), kTileLength); }

/// Calls `visit(tiles, elements)` for what each of the `parts` has of the `wanted` tiles.
template <std::invocable<Range, Range> Visit>
void forEachPartOf(const std::vector<Range>& parts, Range wanted, const Visit& visit) {
  std::size_t first = 0;
  for (const Range part : parts) {
    const Range tiles = wanted.intersect({first, first + tilesIn(part)});
    if (!tiles.empty()) {
      visit(tiles,
            tiles.countedFrom(first).scaled(kTileLength).shifted(part.begin).intersect(part));
    }
    first += tilesIn(part);
  }
}

}  // namespace

std::vector<double> Tiling::tilesOfParts() const {
  std::vector<double> counts;
  counts.reserve(parts_.size());
  for (const Range part : parts_) counts.push_back(static_cast<double>(tilesIn(part)));
  return counts;
}

std::size_t Tiling::tileCount() const {
  std::size_t count = 0;
  for (const Range part : parts_) count += tilesIn(part);
  return count;
}

Range Tiling::elementsOf(Range tiles) const {
  Range all;
  forEachPartOf(parts_, tiles, [&](Range, Range elements) { all = all.hull(elements); });
  return all;
}

std::vector<TileRun> Tiling::runsOf(Range tiles) const {
  std::vector<TileRun> runs;
  std::size_t done = 0;
  forEachPartOf(parts_, tiles, [&](Range run, Range elements) {
    runs.push_back({run.begin - tiles.begin, done, elements.size()});
    done += elements.size();
  });
  return runs;
}

}  // namespace mirrored::detail
