#pragma once

#include <concepts>

#include "mirrored/device/annotations.hpp"

namespace mirrored {

/// Adds two values.
struct Plus {
  /// `a + b`.
  template <std::copy_constructible T>
  MIRRORED_FN constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a + b);
  }
};

/// Picks the smaller of two values.
struct Min {
  /// `b` if it is less than `a`, otherwise `a`.
  template <std::copy_constructible T>
  MIRRORED_FN constexpr T operator()(const T& a, const T& b) const {
    return b < a ? b : a;
  }
};

/// Picks the larger of two values.
struct Max {
  /// `b` if `a` is less than it, otherwise `a`.
  template <std::copy_constructible T>
  MIRRORED_FN constexpr T operator()(const T& a, const T& b) const {
    return a < b ? b : a;
  }
};

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

/// Whether an operator leaves a compiler nothing to fuse, and so gives the same bits anywhere.
template <class Op>
inline constexpr bool kIsOneOperation = OneOf<Op, Plus, Min, Max>;

struct Identity {
  template <std::copy_constructible T>
  MIRRORED_FN constexpr T operator()(const T& value) const {
    return value;
  }
};

}  // namespace detail
}  // namespace mirrored
