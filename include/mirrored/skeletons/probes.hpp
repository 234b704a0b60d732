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

struct AnyType {
  template <class T>
  static constexpr bool kAccepts = true;
};

template <class Wanted>
struct OnlyType {
  template <class T>
  static constexpr bool kAccepts = std::is_same_v<T, Wanted>;
};

template <class T, std::size_t>
using Repeated = T;

template <class T, class... Probes>
concept BuiltFrom = requires { T{Probes{}...}; };

/// Whether an aggregate takes a probe of `First` for each of `K`, and then probes of `Then`.
/// Members that are aggregates themselves take one probe for each of their own.
template <class T, class First, class... Then, std::size_t... K>
  requires std::is_aggregate_v<T>
constexpr bool takesProbes(std::index_sequence<K...>) {
  return BuiltFrom<T, Repeated<Probe<First>, K>..., Probe<Then>...>;
}

}  // namespace mirrored::detail
