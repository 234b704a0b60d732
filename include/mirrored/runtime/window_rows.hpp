#pragma once

#include <exception>

#include "mirrored/runtime/operand_list.hpp"
#include "mirrored/runtime/window_axis.hpp"

namespace mirrored::detail {

/// Where the windows of an input lie. Its members throw `std::invalid_argument` for bad numbers;
/// but if ranks share the array, that is left to the collective call, so that all of them throw.
class WindowLayout {
 public:
  /// A window of radius 0 on each element of a region. `name` is that of the user's call.
  WindowLayout(const char* name, const Region& centres, bool isShared);

  /// There is one window for each of these. A vector's have rank 1.
  Shape positions;
  std::array<WindowAxis, kMaxRank> axes{};  ///< Slowest first.
  bool isScaled = false;                    ///< Whether it has a stride or a repeat.

  /// Gives each axis its number from `values`: one for all of them, or one each. None may be below
  /// `least`, or huge.
  void set(std::ptrdiff_t WindowAxis::* member, const char* what,
           std::span<const std::ptrdiff_t> values, std::ptrdiff_t least);
  /// Which of `count` edges holds at a face: the low and high one of each axis in turn. There must
  /// be one, or one for each axis or face.
  std::size_t edgeOfFace(std::size_t face, std::size_t count) {
    if (count == 2 * positions.rank) return face;
    if (count == positions.rank) return face / 2;
    if (count != 1) failForEdges(count);
    return 0;
  }
  /// Takes the positions of `space`, or if that has another rank, as many as cover the present
  /// ones.
  void scaleTo(const Shape& space);
  /// Throws what was left to the collective call.
  void check() const {
    if (flaw_) std::rethrow_exception(flaw_);
  }

 private:
  void fail(const std::string& why);
  void failForEdges(std::size_t count);

  const char* name_;
  bool isShared_;
  std::exception_ptr flaw_;
};

/// The pattern of the whole rows that windows read. Its `Touched::items` are elements, counted from
/// the start of the grid.
class WindowRows final : public AccessPattern {
 public:
  /// `layout` must outlive it.
  WindowRows(const WindowLayout& layout, bool isFar) : layout_(layout), isFar_(isFar) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand) const override;
  [[nodiscard]] std::optional<Length> length(const Operand& operand) const override;
  void check(const char* /*operation*/, const Operand& /*operand*/) const override {
    layout_.check();
  }
  [[nodiscard]] bool takesExtents() const override { return layout_.isScaled; }
  [[nodiscard]] bool canLead() const override { return !isFar_; }
  [[nodiscard]] std::size_t itemAt(const Operand& operand, std::size_t element) const override;
  [[nodiscard]] std::optional<Region> region(const Operand& operand) const override;
  [[nodiscard]] std::optional<Halo> farHalo() const override;

 private:
  [[nodiscard]] std::size_t rowLength() const;

  const WindowLayout& layout_;
  bool isFar_;
};

/// Adds the two operands of windows on `array`: their near rows, and their far ones. They refer to
/// `layout`.
void addWindows(OperandList& list, const Operand& array, const WindowLayout& layout);

}  // namespace mirrored::detail
