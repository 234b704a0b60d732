#pragma once

#include <array>
#include <concepts>
#include <tuple>
#include <utility>

#include "mirrored/device/annotations.hpp"

// The standard library compares some arrays by `memcmp`, and nvcc drops a kernel's code around that
// call without a word. Types that hold such an array are compared here, member by member.

namespace mirrored::detail {

template <class T>
inline constexpr bool kMayUseMemcmp = false;
template <class T>
inline constexpr bool kMayUseMemcmp<const T> = kMayUseMemcmp<T>;
template <class T, std::size_t Count>
inline constexpr bool kMayUseMemcmp<std::array<T, Count>> =
    std::integral<T> || std::same_as<T, std::byte> || std::is_pointer_v<T> || kMayUseMemcmp<T>;
template <class First, class Second>
inline constexpr bool kMayUseMemcmp<std::pair<First, Second>> =
    kMayUseMemcmp<First> || kMayUseMemcmp<Second>;
template <class... Members>
inline constexpr bool kMayUseMemcmp<std::tuple<Members...>> = (kMayUseMemcmp<Members> || ...);

/// Whether `test` holds for any two corresponding members, which it is given in order.
template <class T, class Test>
  requires kMayUseMemcmp<T>
MIRRORED_FN constexpr bool anyMembers(const T& a, const T& b, const Test& test) {
  if constexpr (requires { a.size(); }) {
    for (std::size_t k = 0; k != a.size(); ++k) {
      if (test(a[k], b[k])) return true;
    }
    return false;
  } else {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return (test(std::get<K>(a), std::get<K>(b)) || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  }
}

/// `a < b`.
template <std::destructible A, std::destructible B>
MIRRORED_FN constexpr bool isLess(const A& a, const B& b) {
  if constexpr (std::same_as<A, B> && kMayUseMemcmp<A>) {
    bool less = false;
    detail::anyMembers(a, b, [&](const auto& x, const auto& y) {
      less = detail::isLess(x, y);
      return less || detail::isLess(y, x);
    });
    return less;
  } else {
    return static_cast<bool>(a < b);
  }
}

/// `a == b`.
template <std::destructible T>
MIRRORED_FN constexpr bool isEqual(const T& a, const T& b) {
  if constexpr (kMayUseMemcmp<T>) {
    return !detail::anyMembers(a, b,
                               [](const auto& x, const auto& y) { return !detail::isEqual(x, y); });
  } else {
    return static_cast<bool>(a == b);
  }
}

}  // namespace mirrored::detail
