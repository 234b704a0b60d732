#pragma once

#include "mirrored/runtime/team.hpp"
#include "runtime/mirror/mirror.hpp"
#include "runtime/splitter.hpp"

namespace mirrored::detail {

/// `checkSizes`, and that no output overlaps another operand other than element for element.
std::size_t checkOperands(const Job& job);

/// The operand whose distribution the work follows; null if there is no container.
const Operand* leadOperand(const Job& job);

/// The context of the job's containers, or else the global one.
Runtime& runtimeOf(const Job& job);

/// Those of its `total` items that the job is to do.
inline Range itemsToDo(const Job& job, std::size_t total) {
  return job.frame.only.intersect({0, total});
}

/// The non-empty shares of the items to do, in order. There is at least one, which may then be
/// empty.
Shares splitItems(const Job& job, std::size_t total, std::pmr::memory_resource* memory);

/// The items of `operand` that the part `items` needs.
Range itemsNeeded(const Job& job, const Operand& operand, Range items, std::size_t total);

/// The elements of the operand's container that make up `items`.
inline Range elementsOf(const Operand& operand, Range items) {
  return items.scaled(operand.itemLength).shifted(operand.range.begin);
}

/// The elements of the operand's container that a kernel uses, given what was placed for it.
inline Range elementsUsed(const Operand& operand, const Placed& placed) {
  return operand.reach == Reach::result ? operand.range : elementsOf(operand, placed.items);
}

/// The device memory that a part needs: a fixed amount, and more for each item.
struct Footprint {
  std::size_t fixed = 0;
  std::size_t perItem = 0;
};

/// A quick upper bound on `Footprint::perItem`.
std::size_t bytesPerItem(const Job& job);

/// The footprint on `device`, less what open views hold there already.
Footprint footprintOf(const Job& job, Memory device, std::size_t total);

}  // namespace mirrored::detail
