#pragma once

// Compile-time warnings, for calls that may give wrong values but that must keep compiling. Each
// is a deprecated function, whose text the compiler prints with the user's call.

/// @cond
namespace mirrored::detail {

struct NarrowOperator {
  template <class Acc, class Op>
  [[deprecated(
      "mirrored: the operator must take two accumulators and return one. This one takes or returns "
      "a narrower type, and so truncates partial results. Give it init's type throughout (in "
      "inclusiveScan, the output's), and convert the elements in mapReduce's function")]]
  static constexpr bool warn() {
    return true;
  }
};

struct NarrowAccumulator {
  template <class Value, class Acc>
  [[deprecated(
      "mirrored: the accumulator would narrow the values. It has init's type (in inclusiveScan, "
      "the output's): write 0.f or 0.0")]]
  static constexpr bool warn() {
    return true;
  }
};

// Compilers keep quiet about what happens in a system header, and an installed header is one. The
// line marker makes the rest of this file ordinary. The pragma keeps -Wpedantic quiet about it.
// clang-format off
#pragma GCC system_header
# 35 __FILE__
// clang-format on

/// Gives `Warning` about `Types`, if `Applies`.
template <bool Applies, class Warning, class... Types>
constexpr bool warnIf() {
  if constexpr (Applies) return Warning::template warn<Types...>();
  return true;
}

}  // namespace mirrored::detail
/// @endcond
