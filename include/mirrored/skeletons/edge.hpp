#pragma once

#include <cstdint>
#include <tuple>

#include "mirrored/containers/element_proxy.hpp"
#include "mirrored/runtime/job.hpp"
#include "mirrored/runtime/window_axis.hpp"
#include "mirrored/skeletons/expressions.hpp"
#include "mirrored/skeletons/move_only.hpp"
#include "mirrored/skeletons/numbers.hpp"

namespace mirrored {

namespace detail {

/// An edge rule with its constant in the element type.
template <Trivial T>
struct TypedEdge {
  EdgeRule rule;
  Slot<T> constant;

  template <Trivial U>
  [[nodiscard]] TypedEdge<U> as() const {
    static_assert(std::is_convertible_v<T, U>,
                  "mirrored: the edge's constant must convert to the element type");
    return {rule, detail::convertTo<U>(constant.value)};
  }
};

template <class E, class T>
concept EdgeFor = requires(const E& edge) { edge.template as<T>(); };

/// How many constants a window has room for. Those of large elements would not fit a kernel's
/// parameters.
template <Trivial T>
inline constexpr std::size_t kEdgeConstants = sizeof(T) <= 256 ? 2 * kMaxRank : 1;

}  // namespace detail

/// What a window reads outside the array.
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
  template <std::move_constructible Value>
  static auto constant(const Value& value) {
    using Plain = detail::Plain<Value>;
    static_assert(detail::Element<Plain>,
                  "mirrored: an edge's constant must be trivially copyable, or opt in with "
                  "mirrored::kCopiesAsBytes");
    if constexpr (detail::Number<Plain>) {
      return Edge(detail::EdgeRule::constant, static_cast<long double>(static_cast<Plain>(value)));
    } else {
      return detail::TypedEdge<Plain>{detail::EdgeRule::constant, detail::plainValue(value)};
    }
  }

  /// For the library's own use.
  template <detail::Trivial T>
  [[nodiscard]] detail::TypedEdge<T> as() const {
    if (rule_ != detail::EdgeRule::constant) {
      detail::TypedEdge<T> edge{rule_, {}};
      std::memset(static_cast<void*>(&edge.constant), 0, sizeof(T));  // it is copied all the same
      return edge;
    }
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

/// The edges of a window on elements of type `T`: one for all faces, one for each axis, or one for
/// each face. Axes come slowest first, and the low face before the high one:
/// `{top, bottom, left, right}`.
template <detail::Element T>
class WindowEdges {
 public:
  /// From `Edge`s, or whatever `Edge::constant` returns.
  template <class... Each>
    requires(sizeof...(Each) >= 1 && sizeof...(Each) <= 2 * detail::kMaxRank &&
             !(std::same_as<Each, WindowEdges> || ...))
  WindowEdges(const Each&... each) : count_(sizeof...(Each)) {
    constexpr bool kAreEdges = (detail::EdgeFor<Each, T> && ...);
    static_assert(kAreEdges, "mirrored: after the radius comes an edge, such as Edge::clamp()");
    static_assert(sizeof...(Each) <= detail::kEdgeConstants<T>,
                  "mirrored: elements of over 256 bytes take one edge for all faces");
    if constexpr (kAreEdges) {
      auto* next = edges_;
      (new (next++) detail::TypedEdge<T>(each.template as<T>()), ...);
    }
  }
  /// From an array of them.
  template <std::size_t Count>
    requires(Count >= 1 && Count <= 2 * detail::kMaxRank)
  WindowEdges(const std::array<Edge, Count>& all)
      : WindowEdges(std::make_from_tuple<WindowEdges>(all)) {}

  /// For the library's own use.
  [[nodiscard]] std::span<const detail::TypedEdge<T>> given() const { return {edges_, count_}; }

 private:
  detail::TypedEdge<T> edges_[detail::kEdgeConstants<T>];
  std::size_t count_;
};

}  // namespace mirrored
