#pragma once

#include <span>

#include "mirrored/runtime/arena.hpp"
#include "mirrored/runtime/operand.hpp"

namespace mirrored::detail {

/// Collects the operands of a call, and owns the patterns that are made for it.
class OperandList {
 public:
  OperandList(const OperandList&) = delete;
  OperandList& operator=(const OperandList&) = delete;

  /// The extents that strided and repeated windows take; of rank 0 if they are to use their own.
  Shape space;
  Arena arena;  ///< For the patterns.

  Operand& add(const Operand& operand) { return *::new (room_ + count_++) Operand(operand); }

  [[nodiscard]] std::size_t size() const { return count_; }
  /// The operands from the one numbered `first` on.
  [[nodiscard]] std::span<Operand> from(std::size_t first = 0) const {
    return {room_ + first, count_ - first};
  }
  /// Takes those operands out of the list.
  void dropFrom(std::size_t first) { count_ = first; }

 protected:
  explicit OperandList(Operand* room) : room_(room) {}
  ~OperandList() = default;

 private:
  Operand* room_;
  std::size_t count_ = 0;
};

/// A list with room for `Count` operands.
template <std::size_t Count>
  requires(Count > 0)
class Operands final : public OperandList {
 public:
  Operands() : OperandList(reinterpret_cast<Operand*>(bytes_)) {}

 private:
  alignas(Operand) std::byte bytes_[Count * sizeof(Operand)];
};

/// The extents of the first operand that has any of its own, or else a shape of rank 1 with the
/// length of the first that has that. Of rank 0 if there is none.
Shape spaceOf(std::span<const Operand> operands);

/// Makes the items of a job whole rows of its first grid, which it must have. Returns their length.
std::size_t takeRowsAsItems(std::span<Operand> operands);

}  // namespace mirrored::detail
