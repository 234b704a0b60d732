#pragma once

#include <vector>

#include "mirrored/coherence/range.hpp"
#include "mirrored/runtime/shape.hpp"

namespace mirrored::detail {

/// A rectangular part of a grid. Its *positions* number its own elements in row-major order, and
/// *elements* are indices into the grid's array.
struct Region {
  std::size_t base = 0;  ///< The grid's first element.
  Shape grid;
  std::array<std::size_t, kMaxRank> origin{};
  Shape shape;

  [[nodiscard]] std::size_t size() const { return shape.extents[0] * rowLengthOf(shape); }
  [[nodiscard]] std::size_t elementAt(std::size_t position) const;
  /// The first position that lies at or after an element.
  [[nodiscard]] std::size_t positionAt(std::size_t element) const;
  /// The elements from the first of some positions to the last, with those between them.
  [[nodiscard]] Range hullOf(Range positions) const;
  /// The same without those between them, as sorted runs.
  [[nodiscard]] std::vector<Range> runsOf(Range positions) const;
  /// Whether some positions are less than half of their hull.
  [[nodiscard]] bool isSparse(Range positions) const {
    return 2 * positions.size() < hullOf(positions).size();
  }
  /// Whether two regions of one array are sure to share no element.
  [[nodiscard]] bool avoids(const Region& other) const;
};

/// Throws `std::out_of_range` unless a box of `extents` at `origin` lies within `outer`.
void checkBox(const Shape& outer, const Shape& origin, const Shape& extents);

}  // namespace mirrored::detail
