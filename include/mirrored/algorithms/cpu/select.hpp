#pragma once

#include <numeric>
#include <span>

#include "mirrored/algorithms/tiling.hpp"
#include "mirrored/skeletons/cpu/basics.hpp"
#include "mirrored/skeletons/sources.hpp"

namespace mirrored::detail::cpu {

/// Calls `body(tile, elements)` for the tiles of a run, on all threads. Both count from the start
/// of the launch.
template <std::invocable<std::size_t, Range> Body>
void forEachTile(const TileRun& run, const Body& body) {
  forEachChunk(run.elements, [&](std::size_t, Range chunk) {
    for (std::size_t first = chunk.begin; first < chunk.end; first += kTileLength) {
      const Range tile = chunk.intersect({first, first + kTileLength});
      body(run.firstTile + first / kTileLength, tile.shifted(run.firstElement));
    }
  });
}

/// Picks the elements of a run for which `pred` gives `Keeps`, and counts those of each tile.
template <bool Keeps, class Pred, Source S>
void pickTiles(const TileRun& run, const Pred& pred, const S& tested, PickWord* picks,
               std::size_t* counts) {
  forEachTile(run, [&](std::size_t tile, Range rest) {
    PickWord words[kTileColumns] = {};
    const auto pickRow = [&](unsigned row, std::size_t columns) {
      for (std::size_t column = 0; column < columns; ++column)
        words[column] |= PickWord{static_cast<bool>(pred(tested[rest.begin + column])) == Keeps}
                         << row;
    };
    unsigned row = 0;
    for (; rest.size() >= kTileColumns; rest.begin += kTileColumns) pickRow(row++, kTileColumns);
    pickRow(row, rest.size());
    std::ranges::copy(words, picks + tile * kTileColumns);
    counts[tile] = 0;
    for (const PickWord word : words) counts[tile] += static_cast<unsigned>(std::popcount(word));
  });
}

/// Copies the picked elements of a run.
template <Trivial Out, Source S>
void copyPicked(const TileRun& run, const S& in, const PickedTiles<Out>& tiles) {
  forEachTile(run, [&](std::size_t tile, Range elements) {
    std::size_t place = tiles.ends[tile] - tiles.skipped;
    for (unsigned row = kTileRows; row-- > 0;) {
      PickWord columns = 0;
      for (unsigned column = 0; column < kTileColumns; ++column)
        columns |= (tiles.picks[tile * kTileColumns + column] >> row & 1U) << column;
      place -= static_cast<unsigned>(std::popcount(columns));
      const std::size_t first = elements.begin + std::size_t{row} * kTileColumns;
      for (Out* next = tiles.out + place; columns != 0; columns &= columns - 1)
        new (next++) Out(
            detail::convertTo<Out>(in[first + static_cast<unsigned>(std::countr_zero(columns))]));
    }
  });
}

/// Picks, scans and copies `count` elements, and returns how many it keeps. It writes nothing if
/// `out` has no room for those. Their `positions` may be null.
template <bool Keeps, class Pred, Source Tested, Source In, Trivial Out>
std::size_t select(std::size_t count, const Pred& pred, const Tested& tested, const In& in,
                   std::span<Out> out, std::size_t* positions) {
  std::vector<std::size_t> ends(ceilDiv(count, kTileLength));
  std::vector<PickWord> picks(ends.size() * kTileColumns);
  const TileRun all{0, 0, count};
  pickTiles<Keeps>(all, pred, tested, picks.data(), ends.data());
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  if (ends.back() > out.size()) return ends.back();
  copyPicked(all, in, PickedTiles<Out>{picks.data(), ends.data(), 0, out.data()});
  if (positions != nullptr)
    copyPicked(all, Counter(), PickedTiles<std::size_t>{picks.data(), ends.data(), 0, positions});
  return ends.back();
}

}  // namespace mirrored::detail::cpu
