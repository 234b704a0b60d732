#pragma once

#include <algorithm>

#include "mirrored/runtime/job.hpp"

namespace mirrored::detail {

class Lender;

/// Resolves access patterns that depend on data. It lives for one call; what is worth keeping for
/// the next goes into the `Memo` of that data. Callers must not hold the context's lock, since an
/// inspector may run jobs of its own, and block for them.
class Inspector {
 public:
  /// Learns enough for its patterns to answer about `positions`, which `worker` is to do. The
  /// answers may be wider than they need be. Throws `std::out_of_range` for bad data.
  virtual void inspect(Range positions, const Worker& worker) = 0;
  /// Comes just before the launch of some inspected positions. It narrows the answers for them, and
  /// fills the arrays that stand in for operands.
  virtual void prepare(Range positions, const Worker& worker) { inspect(positions, worker); }
  /// Over MPI, comes first: borrows from other ranks what this one's `positions` read. Collective.
  virtual void localize(Range /*positions*/, Lender& /*lender*/) {}

 protected:
  ~Inspector() = default;
};

/// Whether the pattern of any operand depends on data.
inline bool hasInspectors(std::span<const Operand> operands) {
  return std::ranges::any_of(operands,
                             [](const Operand& operand) { return operand.pattern->inspector(); });
}

/// `Inspector::inspect` or `Inspector::prepare`.
using InspectorStep = void (Inspector::*)(Range, const Worker&);

/// Takes that step for some items, with each operand's inspector.
inline void inspectAll(std::span<const Operand> operands, InspectorStep step, Range items,
                       const Worker& worker) {
  if (items.empty()) return;
  for (const Operand& operand : operands) {
    if (Inspector* const inspector = operand.pattern->inspector())
      (inspector->*step)(operand.positionsOf(items), worker);
  }
}

}  // namespace mirrored::detail
