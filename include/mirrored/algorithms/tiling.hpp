#pragma once

#include <cstdint>
#include <vector>

#include "mirrored/coherence/range.hpp"
#include "mirrored/containers/element.hpp"

// A selection cuts its input into tiles, each of which a warp works on. A tile is 32 rows of 32
// elements, and has a word of picks for each column: bit `row` of word `column` tells whether
// element `row * 32 + column` is kept.

namespace mirrored::detail {

using PickWord = std::uint32_t;

inline constexpr unsigned kTileRows = 32;
inline constexpr unsigned kTileColumns = 32;
inline constexpr std::size_t kTileLength = std::size_t{kTileRows} * kTileColumns;

/// Consecutive tiles, of which only the last may be short.
struct TileRun {
  std::size_t firstTile;     ///< Counted from the first tile of a launch.
  std::size_t firstElement;  ///< Counted from the first element of that launch.
  std::size_t elements;
};

/// The memory of the pass that copies what is picked.
template <Element Out>
struct PickedTiles {
  const PickWord* picks;
  const std::size_t* ends;  ///< For each tile: how many elements it and those before it keep.
  std::size_t skipped;      ///< How many of those lie before `out`.
  Out* out;
};

/// The tiles of some consecutive elements. They start afresh with each device's part, so that no
/// tile needs the elements of two devices.
class Tiling {
 public:
  /// `parts` are the devices' elements, in order. Any may be empty.
  explicit Tiling(std::vector<Range> parts) : parts_(std::move(parts)) {}

  /// The elements of all the parts.
  [[nodiscard]] Range elements() const { return elementsOf({0, tileCount()}); }
  /// The number of tiles in each part.
  [[nodiscard]] std::vector<double> tilesOfParts() const;
  [[nodiscard]] std::size_t tileCount() const;
  [[nodiscard]] Range elementsOf(Range tiles) const;
  /// The runs that some tiles fall into: one, unless they cross the border of a part.
  [[nodiscard]] std::vector<TileRun> runsOf(Range tiles) const;

 private:
  std::vector<Range> parts_;
};

}  // namespace mirrored::detail
