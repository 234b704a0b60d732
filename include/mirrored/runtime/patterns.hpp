#pragma once

#include "mirrored/runtime/access_pattern.hpp"

// The access patterns of plain containers.

namespace mirrored::detail {

/// A pattern over an operand that is cut into items of `Operand::itemLength` elements.
class ItemPattern : public AccessPattern {
 public:
  [[nodiscard]] std::optional<Length> length(const Operand& operand) const final;

 protected:
  ~ItemPattern() = default;
};

/// Each item touches itself.
class OwnItems final : public ItemPattern {
 public:
  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand) const override;
  [[nodiscard]] bool isItemForItem() const override { return true; }
  [[nodiscard]] std::size_t itemAt(const Operand& operand, std::size_t element) const override;
};

/// Every item touches all the elements.
class WholeOperand final : public AccessPattern {
 public:
  constexpr WholeOperand() = default;
  /// For an output that must have `size` elements, such as a reduction's results.
  constexpr explicit WholeOperand(std::size_t size) : size_(size) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand) const override;
  void check(const char* operation, const Operand& operand) const override;

 private:
  std::optional<std::size_t> size_;
};

inline constexpr OwnItems kOwnItems{};
inline constexpr WholeOperand kWholeOperand{};

}  // namespace mirrored::detail
