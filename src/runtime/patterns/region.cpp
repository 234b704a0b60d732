#include "mirrored/runtime/region.hpp"

#include "coherence/range_list.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {

std::size_t Region::elementAt(std::size_t position) const {
  std::size_t element = base;
  std::size_t step = 1;
  for (std::size_t axis = shape.rank; axis-- > 0; step *= grid.extents[axis]) {
    element += (origin[axis] + position % shape.extents[axis]) * step;
    position /= shape.extents[axis];
  }
  return element;
}

std::size_t Region::positionAt(std::size_t element) const {
  return firstWhere({0, size()}, [&](std::size_t at) { return elementAt(at) >= element; });
}

Range Region::hullOf(Range positions) const {
  if (positions.empty()) return {};
  return {elementAt(positions.begin), elementAt(positions.end - 1) + 1};
}

std::vector<Range> Region::runsOf(Range positions) const {
  const std::size_t width = shape.extents[shape.rank - 1];
  std::vector<Range> runs;
  while (!positions.empty()) {
    const std::size_t length = std::min(positions.size(), width - positions.begin % width);
    appendRange(runs, Range{0, length}.shifted(elementAt(positions.begin)));
    positions.begin += length;
  }
  return runs;
}

// Two handles on one grid have the same rows, although they may begin at different ones.
bool Region::avoids(const Region& other) const {
  if (!hullOf({0, size()}).overlaps(other.hullOf({0, other.size()}))) return true;
  const std::size_t rowLength = rowLengthOf(grid);
  Shape rows = other.grid;
  rows.extents[0] = grid.extents[0];
  if (rows != grid || base % rowLength != other.base % rowLength) return false;
  const auto along = [=](const Region& region, std::size_t axis) {
    return Range{0, region.shape.extents[axis]}.shifted(region.origin[axis] +
                                                        (axis == 0 ? region.base / rowLength : 0));
  };
  for (std::size_t axis = 0; axis < grid.rank; ++axis) {
    if (!along(*this, axis).overlaps(along(other, axis))) return true;
  }
  return false;
}

void checkBox(const Shape& outer, const Shape& origin, const Shape& extents) {
  for (std::size_t axis = 0; axis < outer.rank; ++axis) {
    const std::size_t first = origin.extents[axis];
    const std::size_t count = extents.extents[axis];
    if (first <= outer.extents[axis] && count <= outer.extents[axis] - first) continue;
    throw std::out_of_range(message("box", "along axis ", axis, ", ",
                                    static_cast<std::ptrdiff_t>(count), " elements from index ",
                                    static_cast<std::ptrdiff_t>(first), " do not lie within ",
                                    describe(outer)));
  }
}

}  // namespace mirrored::detail
