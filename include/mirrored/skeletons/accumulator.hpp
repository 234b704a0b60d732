#pragma once

#include <cstdint>
#include <limits>

#include "mirrored/skeletons/operands.hpp"
#include "mirrored/skeletons/operators.hpp"

namespace mirrored::detail {

/// Whether `To` has every value of `From`. Class types are trusted with their own conversions.
template <class From, class To>
constexpr bool keepsValues() {
  if constexpr (Number<From> && Number<To>) {
    using Source = std::numeric_limits<From>;
    using Target = std::numeric_limits<To>;
    return Source::digits <= Target::digits && (Source::is_integer || !Target::is_integer) &&
           (Target::is_signed || !Source::is_signed);
  } else {
    return true;
  }
}

/// Whether the operator that `Op` stands for exists, where `Op` cannot tell.
template <class Op, class Acc>
concept HasOperator =
    (!std::same_as<Op, Plus> || requires(const Acc& a, const Acc& b) { a + b; }) &&
    (!OneOf<Op, Min, Max> || requires(const Acc& a, const Acc& b) { a < b; });

/// Refuses an accumulator or operator that does not suit values of type `Value`.
template <class Acc, class Op, class Value>
struct AccumulatorCheck : CallableCheck<Op> {
  static constexpr bool kConverts = std::is_constructible_v<Acc, const Value&>;
  static constexpr bool kCombines = std::is_invocable_r_v<Acc, const Op&, const Acc&, const Acc&>;
  static constexpr bool value = kConverts && kCombines && HasOperator<Op, Acc>;

  static_assert(Element<Acc> && sizeof(Acc) <= kMaxAccumulatorBytes,
                "mirrored: the accumulator must be trivially copyable, of at most 1024 bytes");
  static_assert(kConverts,
                "mirrored: the values must convert to the accumulator, which has init's type. "
                "init comes before the operator");
  static_assert(keepsValues<Value, Acc>(),
                "mirrored: the accumulator would narrow the values. It has init's type (in "
                "inclusiveScan, the output's): write 0.f, 0.0 or std::int64_t{0} rather than 0");
  static_assert(!kConverts || kCombines,
                "mirrored: the operator must take two accumulators and return one");
  static_assert(!kConverts || HasOperator<Op, Acc>,
                "mirrored: Plus needs the accumulator's operator+, and Min and Max its operator<. "
                "Define it and mark it MIRRORED_FN, or pass an operator of your own");
};

/// Refuses an output that cannot take an accumulator.
template <class Acc, Operable Out>
constexpr void checkResult() {
  static_assert(std::is_convertible_v<Acc, ValueOf<Out>>,
                "mirrored: init's type must convert to the output's element type");
}

/// What `reduce(in)` adds up in.
template <Element T>
using SumOf =
    std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;

}  // namespace mirrored::detail
