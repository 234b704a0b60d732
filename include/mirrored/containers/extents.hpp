#pragma once

#include <algorithm>
#include <concepts>

#include "mirrored/runtime/shape.hpp"

namespace mirrored {

/// A position in a grid, slowest axis first: `{y, x}`.
template <std::size_t Rank = 2>
using Coordinates = std::array<std::size_t, Rank>;

/// The extents of a grid, slowest axis first: `{rows, cols}`.
template <std::size_t Rank = 2>
struct Extents : std::array<std::size_t, Rank> {
  static_assert(Rank >= 2 && Rank <= detail::kMaxRank, "mirrored: a grid has rank 2, 3 or 4");

  /// From integers of any type.
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) == Rank)
  Extents(Sizes... sizes) : std::array<std::size_t, Rank>{static_cast<std::size_t>(sizes)...} {}
  /// From an array.
  Extents(const std::array<std::size_t, Rank>& sizes) : std::array<std::size_t, Rank>(sizes) {}
};

namespace detail {

template <std::size_t Rank>
Shape toShape(const std::array<std::size_t, Rank>& extents) {
  Shape shape{.rank = Rank};
  std::copy(extents.begin(), extents.end(), shape.extents.begin());
  return shape;
}

template <std::size_t Rank>
  requires(Rank <= kMaxRank)
Coordinates<Rank> toCoordinates(const Shape& shape) {
  Coordinates<Rank> extents;
  std::copy_n(shape.extents.begin(), Rank, extents.begin());
  return extents;
}

}  // namespace detail
}  // namespace mirrored
