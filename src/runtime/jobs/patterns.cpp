#include "mirrored/device/message.hpp"
#include "mirrored/runtime/operand.hpp"

namespace mirrored::detail {
namespace {

Touched itemsOf(const Operand& operand, Range items) {
  return {items, items.scaled(operand.itemLength).shifted(operand.range.begin)};
}

}  // namespace

// Rows of no elements can only be counted from the shape.
std::optional<Length> ItemPattern::length(const Operand& operand) const {
  const std::size_t elements = operand.range.size();
  if (operand.itemLength == 1) return Length{elements, elements};  // spares most calls a division
  return Length{operand.itemLength == 0 ? operand.shape.extents[0] : elements / operand.itemLength,
                elements};
}

Touched OwnItems::touchedBy(const Operand& operand, Range items, std::size_t /*total*/) const {
  return itemsOf(operand, items);
}

Footprint OwnItems::footprint(const Operand& operand, std::size_t /*total*/) const {
  return {0, operand.itemLength};
}

std::size_t OwnItems::itemAt(const Operand& operand, std::size_t element) const {
  return ceilDiv(Range{0, element}.intersect(operand.range).size(), operand.itemLength);
}

Touched NearItems::touchedBy(const Operand& operand, Range items, std::size_t total) const {
  return itemsOf(operand, withHalo(items, radius_, total));
}

Footprint NearItems::footprint(const Operand& operand, std::size_t total) const {
  return {std::min(2 * radius_, total - 1) * operand.itemLength, operand.itemLength};
}

void NearItems::check(const char* operation, const Operand& /*operand*/) const {
  if (radius_ <= kMaxBytes) return;
  refuse(operation, "the radius ", static_cast<std::ptrdiff_t>(radius_), " is not between 0 and ",
         kMaxBytes);
}

// A halo that wraps round both ends has the whole array among its near items.
Touched FarItems::touchedBy(const Operand& operand, Range items, std::size_t total) const {
  const std::size_t radius = halo_.wraps ? halo_.radius : 0;
  if (items.begin < radius)
    return itemsOf(operand, {total - std::min(total, radius - items.begin), total});
  if (items.end + radius > total)
    return itemsOf(operand, {0, std::min(total, items.end + radius - total)});
  return {};
}

// The footprint of the near items counts both sides in full, and so covers these.
Footprint FarItems::footprint(const Operand& /*operand*/, std::size_t /*total*/) const {
  return {};
}

Touched WholeOperand::touchedBy(const Operand& operand, Range /*items*/,
                                std::size_t /*total*/) const {
  return {{0, operand.range.size()}, operand.range};
}

Footprint WholeOperand::footprint(const Operand& operand, std::size_t /*total*/) const {
  return {operand.range.size(), 0};
}

void WholeOperand::check(const char* operation, const Operand& operand) const {
  if (size_) checkSize(operation, "the output", operand.range.size(), *size_);
}

}  // namespace mirrored::detail
