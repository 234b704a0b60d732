#pragma once

#include <cstdint>

#include "mirrored/containers/element_proxy.hpp"
#include "mirrored/runtime/job.hpp"
#include "mirrored/skeletons/numbers.hpp"

namespace mirrored {

namespace detail {

enum class EdgeRule : std::uint8_t { clamp, wrap, reflect, constant };

/// An edge rule with its constant in the element type.
template <Trivial T>
struct TypedEdge {
  EdgeRule rule;
  Slot<T> constant;

  template <Trivial U>
  [[nodiscard]] TypedEdge<U> as() const {
    static_assert(std::is_convertible_v<T, U>,
                  "mirrored: the edge's constant must convert to the element type");
    return {rule, static_cast<U>(constant.value)};
  }
};

/// The index within [0, extent) that stands in for `index`, which lies outside it.
MIRRORED_FN constexpr std::ptrdiff_t foldIndex(EdgeRule rule, std::ptrdiff_t index,
                                               std::ptrdiff_t extent) {
  if (rule == EdgeRule::clamp || extent == 1) return index < 0 ? 0 : extent - 1;
  const std::ptrdiff_t period = rule == EdgeRule::wrap ? extent : 2 * extent - 2;
  const std::ptrdiff_t rest = index % period;
  const std::ptrdiff_t phase = rest < 0 ? rest + period : rest;
  return phase < extent ? phase : period - phase;
}

}  // namespace detail

/// What a stencil's window reads outside the array.
class Edge {
 public:
  /// The nearest element: `a a | a b c | c c`.
  static Edge clamp() { return {detail::EdgeRule::clamp, 0}; }
  /// The other end: `b c | a b c | a b`.
  static Edge wrap() { return {detail::EdgeRule::wrap, 0}; }
  /// The mirror image, without repeating the edge: `c b | a b c | b a`.
  static Edge reflect() { return {detail::EdgeRule::reflect, 0}; }

  /// `value`, converted to the element type. For a number the result is an `Edge`, so that the
  /// rule can be chosen at run time.
  template <std::copy_constructible Value>
  static auto constant(const Value& value) {
    using Plain = detail::Plain<Value>;
    if constexpr (detail::Number<Plain>) {
      return Edge(detail::EdgeRule::constant, static_cast<long double>(static_cast<Plain>(value)));
    } else {
      return detail::TypedEdge<Plain>{detail::EdgeRule::constant, value};
    }
  }

  /// For the library's own use.
  template <detail::Trivial T>
  [[nodiscard]] detail::TypedEdge<T> as() const {
    if (rule_ != detail::EdgeRule::constant) return {rule_, {}};
    if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      // As between integers, a constant that is out of range wraps round.
      return {rule_, number_ < 0 ? static_cast<T>(static_cast<std::int64_t>(number_))
                                 : static_cast<T>(static_cast<std::uint64_t>(number_))};
    } else if constexpr (detail::Number<T>) {
      return {rule_, static_cast<T>(number_)};
    } else if constexpr (std::is_convertible_v<double, T> && detail::Complex<T>) {
      return {rule_, T(static_cast<detail::PartOf<T>>(number_))};
    } else if constexpr (std::is_convertible_v<double, T>) {
      return {rule_, static_cast<T>(static_cast<double>(number_))};
    } else {
      detail::throwBadEdgeConstant();
    }
  }

 private:
  Edge(detail::EdgeRule rule, long double number) : rule_(rule), number_(number) {}

  detail::EdgeRule rule_;
  long double number_;  // holds any 64-bit integer exactly
};

}  // namespace mirrored
