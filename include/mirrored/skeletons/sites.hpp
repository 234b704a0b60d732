#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "mirrored/runtime/shape.hpp"
#include "mirrored/skeletons/divisor.hpp"
#include "mirrored/skeletons/values.hpp"

// Windows and boxes are read by position rather than by index.

namespace mirrored::detail {

/// A number for each axis, fastest first, so that ranks differ only in how many are used.
using PerAxis = std::array<std::ptrdiff_t, kMaxRank>;

inline PerAxis fastestFirst(const Shape& shape) {
  PerAxis extents{};
  for (std::size_t axis = 0; axis < shape.rank; ++axis)
    extents[axis] = static_cast<std::ptrdiff_t>(shape.extents[shape.rank - 1 - axis]);
  return extents;
}

/// The distances between neighbours along each axis of a row-major array.
inline PerAxis stridesOf(const PerAxis& extents) {
  PerAxis strides{1};
  for (std::size_t axis = 1; axis < kMaxRank; ++axis)
    strides[axis] = strides[axis - 1] * extents[axis - 1];
  return strides;
}

/// How far a position is from position 0, in an array with these strides. Its unused axes are 0.
MIRRORED_DETAIL_INLINE MIRRORED_FN std::ptrdiff_t offsetOf(const PerAxis& position,
                                                           const PerAxis& strides) {
  static_assert(kMaxRank == 4);
  return position[0] + position[1] * strides[1] + position[2] * strides[2] +
         position[3] * strides[3];
}

/// What the windows at a site may read, each of which takes more care than the one before.
enum class Zone : std::uint8_t {
  interior,  ///< Only the rows at hand, within the array.
  rim,       ///< Also beyond an edge, but not so far that it folds back twice.
  anywhere,
  copied,  ///< Only on the host: the same, from a copy to which the edges have been applied.
};

/// One position of a part. Neighbouring sites share a `base`, so that the compiler can see which
/// of their reads are the same.
template <std::size_t Rank>
  requires(Rank >= 1)
struct Site {
  std::size_t index;  ///< Within the part.
  PerAxis base;
  Zone zone;
  std::ptrdiff_t rows = 0;     ///< Beyond `base` along the slowest axis.
  std::ptrdiff_t columns = 0;  ///< Beyond `base` along the fastest.

  /// `from`, moved as far as the site is from its base.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN PerAxis step(PerAxis from = {}) const {
    from[Rank - 1] += rows;
    from[0] += columns;
    return from;
  }
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN PerAxis position() const { return step(base); }
};

/// The positions of a job, as one part sees them.
template <std::size_t Rank>
struct Space {
  Space() = default;
  explicit Space(const Shape& shape) : extents(fastestFirst(shape)) {
    for (std::size_t axis = 0; axis + 1 < Rank; ++axis)
      divisors[axis] = Divisor(static_cast<std::size_t>(extents[axis]));
  }

  PerAxis extents{};
  std::array<Divisor, greater<std::size_t>(Rank, 2) - 1>
      divisors{};         ///< All but the slowest extent.
  std::size_t start = 0;  ///< The part's first position, in row-major order.
  PerAxis interiorBegin{};
  PerAxis interiorEnd = extents;
  bool hasOnlyRim = true;  ///< Whether all its other sites are in `Zone::rim`.

  /// The position that is number `i` in row-major order, if that lies within the `Axes` fastest.
  template <std::size_t Axes = Rank>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN PerAxis positionOf(std::size_t i) const {
    PerAxis position{};
    for (std::size_t axis = 0; axis + 1 < Axes; ++axis) {
      const std::size_t rest = divisors[axis].into(i);
      position[axis] =
          static_cast<std::ptrdiff_t>(i - rest * static_cast<std::size_t>(extents[axis]));
      i = rest;
    }
    position[Axes - 1] = static_cast<std::ptrdiff_t>(i);
    return position;
  }

  /// Whether a position is interior on the axes from `firstAxis`.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN bool isInterior(
      const PerAxis& position, std::size_t firstAxis = 0) const {
    bool inside = true;
    for (std::size_t axis = firstAxis; axis < Rank; ++axis)
      inside =
          inside && position[axis] >= interiorBegin[axis] && position[axis] < interiorEnd[axis];
    return inside;
  }

  /// The site of element `i` of the part.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN auto siteOf(std::size_t i) const {
    const PerAxis position = positionOf(start + i);
    return Site<Rank>{i, position, isInterior(position) ? Zone::interior : Zone::anywhere};
  }

  /// The positions for each index along the slowest axis.
  [[nodiscard]] std::size_t rowLength() const {
    return static_cast<std::size_t>(stridesOf(extents)[Rank - 1]);
  }
};

/// The space of those among `things` that have one of this rank. A site is interior in it if it is
/// in all of theirs.
template <std::size_t Rank, std::copy_constructible... Things>
Space<Rank> commonSpace([[maybe_unused]] const Things&... things) {
  Space<Rank> common;
  common.interiorEnd.fill(PTRDIFF_MAX);
  [[maybe_unused]] const auto narrow = [&]([[maybe_unused]] const auto& thing) {
    if constexpr (Rank != 0 && requires { common = thing.space; }) {
      common.extents = thing.space.extents;
      common.divisors = thing.space.divisors;
      common.hasOnlyRim = common.hasOnlyRim && thing.space.hasOnlyRim;
      common.start = thing.space.start;
      for (std::size_t axis = 0; axis < kMaxRank; ++axis) {
        common.interiorBegin[axis] =
            std::max(common.interiorBegin[axis], thing.space.interiorBegin[axis]);
        common.interiorEnd[axis] =
            std::min(common.interiorEnd[axis], thing.space.interiorEnd[axis]);
      }
    }
  };
  (narrow(things), ...);
  return common;
}

/// What a source gives for a `Site` or a `Spot`, or for an index.
template <std::copy_constructible S, Trivial Where>
MIRRORED_DETAIL_INLINE MIRRORED_FN decltype(auto) argumentOf(const S& source, const Where& site) {
  if constexpr (requires { source[site]; }) {
    return source[site];
  } else {
    return source[site.index];
  }
}

}  // namespace mirrored::detail
