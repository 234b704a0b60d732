#pragma once

#include "mirrored/containers/extents.hpp"
#include "mirrored/containers/span.hpp"

namespace mirrored {

/// A `Span` of a grid's elements that also knows its extents, for host and device code.
/// `whole(grid)` gives one.
template <class T, std::size_t Rank = 2>
  requires std::is_object_v<T>
class GridSpan : public Span<T> {
 public:
  /// The number of axes.
  static constexpr std::size_t rank = Rank;

  /// No elements.
  GridSpan() = default;
  /// Sees `elements`, in row-major order, as a grid.
  MIRRORED_FN constexpr GridSpan(Span<T> elements, const Coordinates<Rank>& extents)
      : Span<T>(elements), extents_(extents) {}

  /// The size along one axis, unchecked.
  [[nodiscard]] MIRRORED_FN constexpr std::size_t extent(std::size_t axis) const {
    return extents_[axis];
  }
  /// The sizes along all axes.
  [[nodiscard]] MIRRORED_FN constexpr Coordinates<Rank> extents() const { return extents_; }
  /// The element at one coordinate for each axis, slowest first, unchecked.
  template <std::integral... At>
    requires(sizeof...(At) == Rank)
  MIRRORED_FN constexpr T& operator()(At... at) const {
    std::size_t index = 0;
    std::size_t axis = 0;
    ((index = index * extents_[axis++] + static_cast<std::size_t>(at)), ...);
    return (*this)[index];
  }

 private:
  Coordinates<Rank> extents_{};
};

}  // namespace mirrored

/// @cond
template <class T, std::size_t Rank>
inline constexpr bool std::ranges::enable_borrowed_range<mirrored::GridSpan<T, Rank>> = true;
/// @endcond
