#pragma once

#include <cassert>

#include "mirrored/skeletons/edge.hpp"

namespace mirrored {

namespace detail {

/// A number for each axis, fastest first, so that ranks differ only in how many are used.
using PerAxis = std::array<std::ptrdiff_t, kMaxRank>;

/// The input of a stencil as one part sees it. A row is an index along the slowest axis.
template <Trivial T>
struct Field {
  PerAxis extents;
  PerAxis strides;
  std::ptrdiff_t radius;
  TypedEdge<T> edge;
  Range rows{};              ///< Those that the part writes.
  const T* first = nullptr;  ///< The first element of `rows`, which have their halo around them.
  Range haloRows{};          ///< `rows` with as much of that halo as lies beside them.
  const T* far = nullptr;  ///< The rest: what it reaches by wrapping round, or in other processes.
  std::size_t firstFarRow = 0;  ///< The far rows go on from this one, round the end of the array.

  /// The position of element `i` of the part.
  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN PerAxis positionOf(std::size_t i) const {
    PerAxis position{};
    for (std::size_t axis = 0; axis + 1 < Rank; ++axis) {
      const auto extent = static_cast<std::size_t>(extents[axis]);
      position[axis] = static_cast<std::ptrdiff_t>(i % extent);
      i /= extent;
    }
    position[Rank - 1] = static_cast<std::ptrdiff_t>(rows.begin + i);
    return position;
  }

  /// Along one axis, the positions that can be read at an offset from `first`.
  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::ptrdiff_t nearBegin(
      std::size_t axis) const {
    return axis + 1 == Rank ? static_cast<std::ptrdiff_t>(haloRows.begin) : 0;
  }
  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::ptrdiff_t nearEnd(std::size_t axis) const {
    return axis + 1 == Rank ? static_cast<std::ptrdiff_t>(haloRows.end) : extents[axis];
  }

  /// Whether a window there lies within those, on the axes from `firstAxis`.
  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN bool isInterior(
      const PerAxis& position, std::size_t firstAxis = 0) const {
    bool inside = true;
    for (std::size_t axis = firstAxis; axis < Rank; ++axis) {
      inside = inside && position[axis] - radius >= nearBegin<Rank>(axis) &&
               position[axis] + radius < nearEnd<Rank>(axis);
    }
    return inside;
  }

  /// The element at a position that may lie outside the array.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN T read(std::size_t rank,
                                                          PerAxis position) const {
    std::ptrdiff_t inRow = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (position[axis] < 0 || position[axis] >= extents[axis]) {
        if (edge.rule == EdgeRule::constant) return edge.constant.value;
        position[axis] = foldIndex(edge.rule, position[axis], extents[axis]);
      }
      if (axis + 1 < rank) inRow += position[axis] * strides[axis];
    }
    const auto row = static_cast<std::size_t>(position[rank - 1]);
    const bool isNear = haloRows.contains({row, row + 1});
    const std::size_t start = isNear ? rows.begin : firstFarRow;
    const std::ptrdiff_t offset =
        static_cast<std::ptrdiff_t>(row - start) + (!isNear && row < start ? extents[rank - 1] : 0);
    return (isNear ? first : far)[offset * strides[rank - 1] + inRow];
  }
};

}  // namespace detail

/// The neighbourhood of one element in a `stencil`. Offsets run from `-radius` to `radius`, which
/// builds without `NDEBUG` assert.
template <detail::Element T>
class Window {
 public:
  /// For the library's own use. An `interior` window lies within the array.
  MIRRORED_FN Window(const detail::Field<T>& field, std::size_t rank,
                     const detail::PerAxis& position, const T* centre, bool interior)
      : field_(&field), rank_(rank), position_(position), centre_(centre), interior_(interior) {}

  /// The element `offset` further along the last axis.
  MIRRORED_DETAIL_INLINE MIRRORED_FN T operator[](std::ptrdiff_t offset) const {
    return (*this)(offset);
  }

  /// The element at one offset for each axis, slowest first: `w(dy, dx)`. Corners are included.
  template <std::integral... Offsets>
    requires(sizeof...(Offsets) >= 1 && sizeof...(Offsets) <= detail::kMaxRank)
  MIRRORED_DETAIL_INLINE MIRRORED_FN T operator()(Offsets... offsets) const {
    constexpr std::size_t kCount = sizeof...(Offsets);
    assert(kCount <= rank_ && "a window takes at most one offset for each axis");
    const std::ptrdiff_t slowestFirst[] = {static_cast<std::ptrdiff_t>(offsets)...};
    detail::PerAxis position = position_;
    std::ptrdiff_t distance = 0;
    for (std::size_t axis = 0; axis < kCount; ++axis) {
      const std::ptrdiff_t offset = slowestFirst[kCount - 1 - axis];
      assert(-radius() <= offset && offset <= radius() &&
             "an offset is beyond the stencil's radius");
      position[axis] += offset;
      distance += axis == 0 ? offset : offset * field_->strides[axis];
    }
    return interior_ ? centre_[distance] : field_->read(rank_, position);
  }

  /// The stencil's radius.
  [[nodiscard]] MIRRORED_FN std::ptrdiff_t radius() const { return field_->radius; }

 private:
  const detail::Field<T>* field_;
  std::size_t rank_;
  detail::PerAxis position_;
  const T* centre_;
  bool interior_;
};

}  // namespace mirrored
