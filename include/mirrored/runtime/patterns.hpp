#pragma once

#include "mirrored/runtime/access_pattern.hpp"

// The access patterns of the skeletons' operands.

namespace mirrored::detail {

/// `items` and `radius` more on each side, within `total`.
constexpr Range withHalo(Range items, std::size_t radius, std::size_t total) {
  return Range{items.begin < radius ? 0 : items.begin - radius, items.end + radius}.intersect(
      {0, total});
}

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
  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items,
                                  std::size_t total) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t total) const override;
  [[nodiscard]] bool isItemForItem() const override { return true; }
  [[nodiscard]] std::size_t itemAt(const Operand& operand, std::size_t element) const override;
};

/// Each item touches itself and `radius` items on each side, as far as the array goes.
class NearItems final : public ItemPattern {
 public:
  constexpr explicit NearItems(std::size_t radius) : radius_(radius) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items,
                                  std::size_t total) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t total) const override;
  void check(const char* operation, const Operand& operand) const override;

 private:
  std::size_t radius_;
};

/// The rest of the halo whose `NearItems` are another operand: what it reaches by wrapping round.
class FarItems final : public ItemPattern {
 public:
  constexpr explicit FarItems(Halo halo) : halo_(halo) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items,
                                  std::size_t total) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t total) const override;
  [[nodiscard]] std::optional<Halo> farHalo() const override { return halo_; }

 private:
  Halo halo_;
};

/// Every item touches all the elements.
class WholeOperand final : public AccessPattern {
 public:
  constexpr WholeOperand() = default;
  /// For an output that must have `size` elements, such as a reduction's results.
  constexpr explicit WholeOperand(std::size_t size) : size_(size) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items,
                                  std::size_t total) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t total) const override;
  void check(const char* operation, const Operand& operand) const override;

 private:
  std::optional<std::size_t> size_;
};

inline constexpr OwnItems kOwnItems{};
inline constexpr WholeOperand kWholeOperand{};

}  // namespace mirrored::detail
