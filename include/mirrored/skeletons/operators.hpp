#pragma once

#include <concepts>

#include "mirrored/containers/element.hpp"
#include "mirrored/skeletons/compare.hpp"
#include "mirrored/skeletons/numbers.hpp"

namespace mirrored {

/// Adds two values.
struct Plus {
  /// `a + b`.
  template <std::move_constructible T>
  MIRRORED_FN constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a + b);
  }
};

/// Picks the smaller of two values, and passes over a NaN.
struct Min {
  /// `b` if it is less than `a` or if `a` is a NaN, otherwise `a`.
  template <std::move_constructible T>
  MIRRORED_FN constexpr T operator()(const T& a, const T& b) const {
    return detail::unlessNan(detail::copyOf(detail::isLess(b, a) ? b : a), b);
  }
};

/// Picks the larger of two values, and passes over a NaN.
struct Max {
  /// `b` if `a` is less than it or is a NaN, otherwise `a`.
  template <std::move_constructible T>
  MIRRORED_FN constexpr T operator()(const T& a, const T& b) const {
    return detail::unlessNan(detail::copyOf(detail::isLess(a, b) ? b : a), b);
  }
};

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

/// Whether an operator leaves a compiler nothing to fuse, and so gives the same bits anywhere.
template <class Op>
inline constexpr bool kIsOneOperation = OneOf<Op, Plus, Min, Max>;

struct Identity {
  template <std::move_constructible T>
  MIRRORED_FN constexpr T operator()(const T& value) const {
    return detail::copyOf(value);
  }
};

}  // namespace detail
}  // namespace mirrored
