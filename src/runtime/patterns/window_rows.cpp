#include "mirrored/runtime/window_rows.hpp"

#include <algorithm>
#include <limits>

#include "mirrored/device/message.hpp"
#include "mirrored/runtime/job.hpp"

namespace mirrored::detail {
namespace {

std::size_t unsignedOf(std::ptrdiff_t number) { return static_cast<std::size_t>(number); }

}  // namespace

WindowLayout::WindowLayout(const char* name, const Region& centres, bool isShared)
    : positions(centres.shape), name_(name), isShared_(isShared) {
  for (std::size_t k = 0; k < positions.rank; ++k) {
    axes[k].extent = static_cast<std::ptrdiff_t>(centres.grid.extents[k]);
    axes[k].origin = static_cast<std::ptrdiff_t>(centres.origin[k]);
  }
}

void WindowLayout::fail(const std::string& why) {
  if (!flaw_) flaw_ = std::make_exception_ptr(std::invalid_argument(why));
  if (!isShared_) check();
}

void WindowLayout::set(std::ptrdiff_t WindowAxis::* member, const char* what,
                       std::span<const std::ptrdiff_t> values, std::ptrdiff_t least) {
  if (values.size() != 1 && values.size() != positions.rank) {
    return fail(message(name_, "the ", what, " has ", values.size(), " numbers, for ",
                        positions.rank, positions.rank == 1 ? " axis" : " axes"));
  }
  for (std::size_t axis = 0; axis < positions.rank; ++axis) {
    const std::ptrdiff_t value = values[values.size() == 1 ? 0 : axis];
    if (value < least || unsignedOf(value) > kMaxBytes) {
      return fail(
          message(name_, "the ", what, ' ', value, " is not between ", least, " and ", kMaxBytes));
    }
    axes[axis].*member = value;
  }
}

void WindowLayout::failForEdges(std::size_t count) {
  fail(message(name_, "there are ", count, " edges; give one, one for each of the ",
               2 * positions.rank, " faces, or one for each axis"));
}

// Centres must stay far from overflow, and the positions few enough to count.
void WindowLayout::scaleTo(const Shape& space) {
  const bool hasSpace = space.rank != 0 && (space.rank == positions.rank || positions.rank == 1);
  Shape wanted = hasSpace ? space : positions;
  if (positions.rank == 1) wanted = {1, {wanted.extents[0] * rowLengthOf(wanted)}};
  double volume = 1;
  bool isArrayEmpty = false;
  for (std::size_t k = 0; k < positions.rank; ++k) {
    const WindowAxis& axis = axes[k];
    std::size_t& count = wanted.extents[k];
    if (std::max(count, unsignedOf(axis.extent)) >
        (std::size_t{1} << 62) / unsignedOf(axis.stride * axis.repeat)) {
      volume = std::numeric_limits<double>::max();
      break;
    }
    if (!hasSpace)
      count = unsignedOf(axis.positionAt(axis.origin + static_cast<std::ptrdiff_t>(count)));
    volume *= static_cast<double>(count);
    isArrayEmpty = isArrayEmpty || axis.extent == 0;
  }
  if (volume > kMaxBytes) {
    fail(message(name_, "the stride or repeat is too large for ", describe(positions)));
  } else if (volume != 0 && isArrayEmpty) {
    fail(message(name_, "there are no elements for ", describe(wanted), " windows to read"));
  } else {
    positions = wanted;
  }
}

void throwBadEdgeConstant() {
  refuse("Edge::constant",
         "the edge's constant is a number, which does not convert to the element type");
}

std::size_t WindowRows::rowLength() const {
  std::size_t length = 1;
  for (std::size_t k = 1; k < layout_.positions.rank; ++k)
    length *= unsignedOf(layout_.axes[k].extent);
  return length;
}

Touched WindowRows::touchedBy(const Operand& operand, Range items) const {
  if (items.empty()) return {};
  if (isFar_ && !layout_.axes[0].wraps()) return {{}, Range{}.shifted(operand.range.begin)};
  const Reach reach =
      layout_.axes[0].reachOf(operand.positionsOf(items).inUnitsOf(rowLengthOf(layout_.positions)));
  const Range elements = (isFar_ ? reach.far : reach.near).scaled(rowLength());
  return {elements, elements.shifted(operand.range.begin)};
}

// The footprint of the near rows counts both sides in full, and so covers the far ones.
Footprint WindowRows::footprint(const Operand& operand) const {
  const std::size_t perRow = rowLengthOf(layout_.positions);
  if (isFar_ || perRow == 0 || operand.range.empty()) return {};
  const WindowAxis& axis = layout_.axes[0];
  const std::size_t step = unsignedOf(std::min(axis.stride, axis.extent)) * rowLength();
  const std::ptrdiff_t partRows = operand.itemLength == perRow ? 0 : 1;
  const std::size_t around = unsignedOf(std::min(2 * axis.radius + partRows, axis.extent - 1));
  return {around * rowLength(), partRows == 0 ? step : ceilDiv(step, perRow) * operand.itemLength};
}

std::optional<Length> WindowRows::length(const Operand& operand) const {
  const std::size_t count = layout_.positions.extents[0] * rowLengthOf(layout_.positions);
  return Length{count / operand.itemLength, count};
}

std::size_t WindowRows::itemAt(const Operand& operand, std::size_t element) const {
  const std::size_t rows = layout_.positions.extents[0];
  const std::size_t row = ceilDiv(Range{0, element}.intersect(operand.range).size(), rowLength());
  const std::size_t position =
      element >= operand.range.end
          ? rows
          : unsignedOf(layout_.axes[0].positionAt(static_cast<std::ptrdiff_t>(row)));
  return ceilDiv(std::min(position, rows) * rowLengthOf(layout_.positions), operand.itemLength);
}

std::optional<Region> WindowRows::region(const Operand& operand) const {
  const std::size_t rank = layout_.positions.rank;
  Region region{operand.range.begin, {rank}, {}, {rank}};
  for (std::size_t k = 0; k < rank; ++k) {
    const auto [near, far] = layout_.axes[k].reachOf({0, layout_.positions.extents[k]});
    region.grid.extents[k] = unsignedOf(layout_.axes[k].extent);
    region.origin[k] = near.hull(far).begin;
    region.shape.extents[k] = near.hull(far).size();
  }
  return region;
}

std::optional<Halo> WindowRows::farHalo() const {
  if (!isFar_) return {};
  const WindowAxis& axis = layout_.axes[0];
  // Without a stride, an edge that does not wrap reads no other rows than the window has.
  const auto faceOf = [&](EdgeRule rule) {
    return layout_.isScaled || rule == EdgeRule::wrap ? static_cast<std::size_t>(rule) : 0;
  };
  const std::size_t scale = unsignedOf(axis.stride - axis.repeat);
  return Halo{unsignedOf(axis.radius), axis.wraps(),
              scale * 16 + faceOf(axis.low) * 4 + faceOf(axis.high)};
}

void addWindows(OperandList& list, const Operand& array, const WindowLayout& layout) {
  for (const bool isFar : {false, true}) {
    Operand& rows = list.add(array);
    if (array.shape.rank != 0) rows.shape = layout.positions;
    rows.pattern = &list.arena.make<WindowRows>(layout, isFar);
  }
}

Shape spaceOf(std::span<const Operand> operands) {
  Shape flat;
  for (const Operand& operand : operands) {
    if (operand.pattern->takesExtents()) continue;
    const std::optional<Length> length = operand.length();
    if (!length) continue;
    if (operand.shape.rank != 0) return operand.shape;
    if (flat.rank == 0) flat = {1, {length->elements}};
  }
  return flat;
}

std::size_t takeRowsAsItems(std::span<Operand> operands) {
  const auto grid = std::ranges::find_if(operands, hasExtents);
  const std::size_t rowLength = std::max<std::size_t>(rowLengthOf(grid->shape), 1);
  for (Operand& operand : operands) operand.itemLength = rowLength;
  return rowLength;
}

}  // namespace mirrored::detail
