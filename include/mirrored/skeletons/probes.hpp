#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

// A probe stands in for an argument or an initialiser in an expression that is never evaluated.
// Whether the expression is valid tells what a function takes, or what an aggregate holds.

namespace mirrored::detail {

/// Converts to each `T` for which `Test::kAccepts<T>` holds.
template <class Test>
struct Probe {
  template <class T>
    requires(Test::template kAccepts<T>)
  operator T() const;
};

template <class Wanted>
struct OnlyType {
  template <class T>
  static constexpr bool kAccepts = std::is_same_v<T, Wanted>;
};

template <class T, std::size_t>
using Repeated = T;

// A constant in the braces would have a member's constexpr constructor compiled for the probe.
template <class T, class... Probes>
concept BuiltFrom = requires { T{std::declval<Probes>()...}; };

template <class T, class Each, std::size_t... K>
constexpr bool takesEach(std::index_sequence<K...>) {
  return BuiltFrom<T, Repeated<Each, K>...>;
}

/// Whether an aggregate can be made from `Count` probes of type `Each`. A member that is an array,
/// or an aggregate that the probe does not convert to, takes one for each of its own members.
template <class T, class Each, std::size_t Count>
  requires std::is_aggregate_v<T>
inline constexpr bool kTakesProbes = takesEach<T, Each>(std::make_index_sequence<Count>());

}  // namespace mirrored::detail
