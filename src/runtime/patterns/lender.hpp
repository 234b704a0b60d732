#pragma once

#include <vector>

#include "mirrored/runtime/job.hpp"

namespace mirrored::detail {

/// The other ranks of a job, as an inspector sees them. Every rank must make the same calls of
/// `localize` and `borrow`, which are collective.
class Lender {
 public:
  /// Where this rank looks at data that a pattern depends on.
  [[nodiscard]] virtual Worker worker() const = 0;
  /// The elements of a shared operand that this rank has.
  [[nodiscard]] virtual Range ownBlock(const Operand& shared) const = 0;
  /// Turns the shared ones among an input's operands into ordinary ones, which are good for
  /// `positions`.
  virtual void localize(std::span<Operand> operands, Range positions) = 0;
  /// An array with the values of sorted `runs` of a shared operand, one after another.
  virtual std::shared_ptr<Storage> borrow(const Operand& shared, std::span<const Range> runs) = 0;

 protected:
  ~Lender() = default;
};

}  // namespace mirrored::detail
