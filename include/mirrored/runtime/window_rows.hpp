#pragma once

#include "mirrored/runtime/operand_list.hpp"
#include "mirrored/runtime/window_axis.hpp"

namespace mirrored::detail {

/// Where the windows of an input lie.
struct WindowLayout {
  /// A window of radius 0 on each element of a region.
  WindowLayout(const char* name, const Region& centres);

  const char* name;  ///< Of the user's call.
  /// There is one window for each of these. A vector's have rank 1.
  Shape positions;
  std::array<WindowAxis, kMaxRank> axes{};  ///< Slowest first.
  bool isScaled = false;                    ///< Whether it has a stride or a repeat.

  /// Gives each axis its number from `values`: one for all of them, or one each. Throws
  /// `std::invalid_argument` for another count, and for a number that is below `least` or huge.
  void set(std::ptrdiff_t WindowAxis::* member, const char* what,
           std::span<const std::ptrdiff_t> values, std::ptrdiff_t least);
  /// This layout with the positions of `space`, or if that has another rank, with as many as cover
  /// the present ones. Throws `std::invalid_argument` if that makes no sense.
  [[nodiscard]] WindowLayout scaledTo(const Shape& space) const;
};

/// Which of `count` edges that the user gave holds at a face: the low and high one of each axis in
/// turn. Throws `std::invalid_argument` unless there is one, or one for each axis or face.
std::size_t edgeOfFace(const WindowLayout& layout, std::size_t face, std::size_t count);

/// The pattern of the whole rows that windows read. Its `Touched::items` are elements, counted from
/// the start of the grid.
class WindowRows final : public AccessPattern {
 public:
  WindowRows(const WindowLayout& layout, bool isFar) : layout_(layout), isFar_(isFar) {}

  [[nodiscard]] const WindowLayout& layout() const { return layout_; }

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
  [[nodiscard]] Footprint footprint(const Operand& operand) const override;
  [[nodiscard]] std::optional<Length> length(const Operand& operand) const override;
  [[nodiscard]] bool canLead() const override { return !isFar_; }
  [[nodiscard]] std::size_t itemAt(const Operand& operand, std::size_t element) const override;
  [[nodiscard]] std::optional<Region> region(const Operand& operand) const override;
  [[nodiscard]] std::optional<Halo> farHalo() const override;

 private:
  [[nodiscard]] std::size_t rowLength() const;

  WindowLayout layout_;
  bool isFar_;
};

/// The patterns of a window's two operands.
struct WindowPatterns {
  explicit WindowPatterns(const WindowLayout& layout) : near(layout, false), far(layout, true) {}

  /// Adds the operands, for windows on `array`. They refer to this object.
  void addTo(OperandList& list, Operand array) const;

  WindowRows near;
  WindowRows far;
};

}  // namespace mirrored::detail
