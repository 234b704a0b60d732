#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "mirrored/containers/element.hpp"
#include "mirrored/device/annotations.hpp"

// Kernels hold values of types that may have no default constructor and no assignment.

namespace mirrored::detail {

/// What kernels may move as words.
template <class T>
concept Trivial = kCopiesAsBytes<T>;

/// Room for a value.
template <Trivial T>
union Slot {
  MIRRORED_FN Slot() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  MIRRORED_FN Slot(const T& initial) : value(initial) {}

  T value;
};

/// The same for a type whose own members cannot be those of a union.
template <Trivial T>
  requires(!std::is_trivially_copy_constructible_v<T> || !std::is_trivially_copy_assignable_v<T>)
union Slot<T> {
  // NOLINTBEGIN(modernize-use-equals-default): those would be deleted
  MIRRORED_FN Slot() {}
  MIRRORED_FN ~Slot() {}
  // NOLINTEND(modernize-use-equals-default)
  MIRRORED_FN Slot(const T& initial) : value(detail::copyOf(initial)) {}
  MIRRORED_FN Slot(const Slot& other) { *this = other; }

// An empty slot is copied like any other.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
  MIRRORED_FN Slot& operator=(const Slot& other) {
    if (this != &other)
      memcpy(static_cast<void*>(this), static_cast<const void*>(&other), sizeof(T));
    return *this;
  }
#pragma GCC diagnostic pop

  T value;
};

template <Trivial To, Trivial From>
  requires(sizeof(To) <= sizeof(From))
MIRRORED_DETAIL_INLINE MIRRORED_FN To bitCast(const From& from) {
  Slot<To> slot;
  memcpy(static_cast<void*>(&slot), static_cast<const void*>(&from), sizeof(To));
  return detail::copyOf(slot.value);
}

/// A few consecutive values.
template <class T, std::size_t N>
  requires(N > 0)
struct Pack {
  T items[N];

  MIRRORED_FN const T& operator[](std::size_t k) const { return items[k]; }
};

MIRRORED_DETAIL_ANY_SPACE
template <class Make, std::size_t... K>
MIRRORED_DETAIL_INLINE MIRRORED_FN auto generate(const Make& make, std::index_sequence<K...>) {
  return Pack<std::remove_cvref_t<decltype(make(std::size_t{}))>, sizeof...(K)>{{make(K)...}};
}

/// The pack of `make(0)`, `make(1)`, and so on, made in that order.
MIRRORED_DETAIL_ANY_SPACE
template <std::size_t N, class Make>
  requires(N > 0)
MIRRORED_DETAIL_INLINE MIRRORED_FN auto generate(const Make& make) {
  return generate(make, std::make_index_sequence<N>());
}

template <std::totally_ordered T>
MIRRORED_FN constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <std::totally_ordered T>
MIRRORED_FN constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// `condition ? a : b` by value, which keeps both in registers.
template <Trivial T>
  requires(!MoveOnly<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param)
MIRRORED_DETAIL_INLINE MIRRORED_FN T choose(bool condition, T a, T b) {
  if (condition) return a;
  return b;
}

template <MoveOnly T>
MIRRORED_DETAIL_INLINE MIRRORED_FN T choose(bool condition, const T& a, const T& b) {
  return detail::copyOf(condition ? a : b);
}

}  // namespace mirrored::detail

/// @cond
template <class T>
inline constexpr bool mirrored::kCopiesAsBytes<mirrored::detail::Slot<T>> = true;
template <class T, std::size_t N>
inline constexpr bool mirrored::kCopiesAsBytes<mirrored::detail::Pack<T, N>> =
    mirrored::kCopiesAsBytes<T>;
/// @endcond
