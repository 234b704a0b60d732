#include "mirrored/runtime/operand.hpp"

namespace mirrored::detail {

// Rows of no elements can only be counted from the shape.
std::optional<Length> ItemPattern::length(const Operand& operand) const {
  const std::size_t elements = operand.range.size();
  if (operand.itemLength == 1) return Length{elements, elements};  // spares most calls a division
  return Length{operand.itemLength == 0 ? operand.shape.extents[0] : elements / operand.itemLength,
                elements};
}

Touched OwnItems::touchedBy(const Operand& operand, Range items) const {
  return {items, operand.positionsOf(items).shifted(operand.range.begin)};
}

Footprint OwnItems::footprint(const Operand& operand) const { return {0, operand.itemLength}; }

std::size_t OwnItems::itemAt(const Operand& operand, std::size_t element) const {
  return ceilDiv(Range{0, element}.intersect(operand.range).size(), operand.itemLength);
}

Touched WholeOperand::touchedBy(const Operand& operand, Range /*items*/) const {
  return {{0, operand.range.size()}, operand.range};
}

Footprint WholeOperand::footprint(const Operand& operand) const {
  return {operand.range.size(), 0};
}

void WholeOperand::check(const char* operation, const Operand& operand) const {
  if (size_) checkSize(operation, "the output", operand.range.size(), *size_);
}

}  // namespace mirrored::detail
