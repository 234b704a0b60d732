#include "runtime/patterns/nesting.hpp"

#include <stdexcept>

#include "runtime/jobs/checks.hpp"
#include "runtime/patterns/lender.hpp"

namespace mirrored::detail {

Nesting::Nesting(const char* name, std::span<const Operand> inner)
    : inner_(inner.data(), inner.data() + inner.size()) {
  try {
    innerCount_ = checkSizes({name, inner_, false});
  } catch (const std::logic_error&) {
    flaw_ = std::current_exception();
  }
  for (const Operand& operand : inner_) wrapped_.emplace_back(*this, operand);
}

void Nesting::check(const char* /*operation*/, const Operand& /*marker*/) const {
  if (flaw_) std::rethrow_exception(flaw_);
}

Shape Nesting::innerShape() const {
  const auto grid = std::ranges::find_if(inner_, hasExtents);
  return grid == inner_.end() ? Shape() : grid->shape;
}

template <std::invocable<const Operand&> Add>
void Nesting::addEach(const Add& add, std::size_t count, const Shape& shape) const {
  add(Operand{.range = {0, count}, .shape = shape, .pattern = this});
  for (std::size_t k = 0; k < inner_.size(); ++k) add(inner_[k]).pattern = &wrapped_[k];
}

std::vector<Operand> Nesting::operands(std::size_t count, const Shape& shape) const {
  std::vector<Operand> all;
  all.reserve(inner_.size() + 1);
  addEach([&](const Operand& operand) -> Operand& { return all.emplace_back(operand); }, count,
          shape);
  return all;
}

void Nesting::addBehindMarker(OperandList& list, std::size_t count, const Shape& shape) const {
  addEach([&](const Operand& operand) -> Operand& { return list.add(operand); }, count, shape);
}

bool Nesting::dependsOnData() const { return hasInspectors(inner_); }

void Nesting::inspect(Range positions, const Worker& worker) {
  inspectAll(inner_, &Inspector::inspect, innerOf(positions), worker);
}

void Nesting::prepare(Range positions, const Worker& worker) {
  inspectAll(inner_, &Inspector::prepare, innerOf(positions), worker);
}

void Nesting::localize(Range positions, Lender& lender) {
  lender.localize(inner_, innerOf(positions));
}

Touched Nesting::Wrapped::touchedBy(const Operand& operand, Range items) const {
  return inner_.touchedBy(nesting_.innerOf(operand.positionsOf(items)));
}

Footprint Nesting::Wrapped::footprint(const Operand& operand) const {
  const Footprint own = inner_.pattern->footprint(inner_);
  const Footprint spread = nesting_.spread();
  // One item needs at most the whole container.
  const std::size_t most = std::max(own.fixed, inner_.range.size());
  const std::size_t perItem = std::min(most, own.perItem * spread.perItem * operand.itemLength);
  return {std::min(own.upTo(spread.fixed), std::max(own.fixed, most - perItem)), perItem};
}

bool Nesting::Wrapped::isItemForItem() const {
  return nesting_.keepsPositions() && inner_.pattern->isItemForItem();
}

bool Nesting::Wrapped::canLead() const {
  return nesting_.letsInputLead() && inner_.pattern->canLead();
}

std::size_t Nesting::Wrapped::itemAt(const Operand& operand, std::size_t element) const {
  return ceilDiv(nesting_.outerAt(inner_.pattern->itemAt(inner_, element)), operand.itemLength);
}

std::optional<Region> Nesting::Wrapped::region(const Operand& /*operand*/) const {
  return inner_.pattern->region(inner_);
}

}  // namespace mirrored::detail
