#pragma once

#include "mirrored/runtime/job.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {

/// Returns the job's number of items. Throws `std::invalid_argument` unless each operand suits its
/// pattern, and all agree in size and shape.
std::size_t checkSizes(const Job& job);

/// Throws `std::invalid_argument` if an output overlaps another operand other than item for item.
void checkOverlaps(const Job& job);

/// Whether another of the job's outputs may write between the elements of this one.
bool sharesGaps(const Job& job, const Operand& output);

/// Throws `AccessConflict` if an open view or a kept pointer stands in the way of a container, and
/// `std::out_of_range` if it has shrunk. The caller holds the context's lock.
inline void checkUse(const char* operation, const Operand& operand) {
  Mirror& mirror = operand.storage->mirror();
  checkRange(operation, operand.range.begin, operand.range.size(), mirror.size());
  mirror.views().check(operand.range, operand.access(), operation);
  mirror.checkKeptPointers(operand.range, operation);
}

}  // namespace mirrored::detail
