#pragma once

#include "mirrored/algorithms/order.hpp"
#include "mirrored/skeletons/operands.hpp"

namespace mirrored::detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// Refuses a comparator that cannot compare an `A` with a `B`.
template <class Compare, class A, class B>
constexpr bool checkOrder() {
  static_cast<void>(CallableCheck<Compare>());
  constexpr bool kLacksLess = std::same_as<Compare, Ascending> &&
                              !requires(const A& a, const B& b) { static_cast<bool>(a < b); };
  constexpr bool kLacksEqual = std::same_as<Compare, Equal> &&
                               !requires(const A& a, const B& b) { static_cast<bool>(a == b); };
  constexpr bool kCompares = requires(const Compare& compare, const A& a, const B& b) {
    static_cast<bool>(compare(a, b));
  };
  static_assert(!kLacksLess,
                "mirrored: the keys have no operator<. Define it and mark it MIRRORED_FN, or pass "
                "a comparator");
  static_assert(!kLacksEqual,
                "mirrored: the keys have no operator==. Define it and mark it MIRRORED_FN");
  static_assert(kCompares,
                "mirrored: the comparator must take two keys, by value or by const reference, and "
                "return bool. Its operator() must be const, and a lambda not mutable");
  return !kLacksLess && !kLacksEqual && kCompares;
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
