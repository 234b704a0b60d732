#pragma once

#include <cstdint>
#include <functional>
#include <limits>

#include "mirrored/skeletons/expressions.hpp"
#include "mirrored/skeletons/move_only.hpp"
#include "mirrored/skeletons/operands.hpp"
#include "mirrored/skeletons/operators.hpp"
#include "mirrored/skeletons/warnings.hpp"

namespace mirrored::detail {

template <class T>
inline constexpr bool kIsPairOrTuple = false;
template <class First, class Second>
inline constexpr bool kIsPairOrTuple<std::pair<First, Second>> = true;
template <class... Members>
inline constexpr bool kIsPairOrTuple<std::tuple<Members...>> = true;

/// Whether these are pairs or tuples that have a member number `K`.
template <std::size_t K, class... T>
concept HaveMember = (kIsPairOrTuple<T> && ...) && ((K < std::tuple_size_v<T>) && ...);

/// Whether `To` has every value of `From`, in the members from number `K`. Classes other than pairs
/// and tuples are trusted with their own conversions.
template <class From, class To, std::size_t K = 0>
constexpr bool keepsValues() {
  if constexpr (Number<From> && Number<To>) {
    using Source = std::numeric_limits<From>;
    using Target = std::numeric_limits<To>;
    return Source::digits <= Target::digits && (Source::is_integer || !Target::is_integer) &&
           (Target::is_signed || !Source::is_signed);
  } else if constexpr (HaveMember<K, From, To>) {
    return keepsValues<std::remove_cvref_t<std::tuple_element_t<K, From>>,
                       std::remove_cvref_t<std::tuple_element_t<K, To>>>() &&
           keepsValues<From, To, K + 1>();
  } else {
    return true;
  }
}

/// Whether a conversion between numbers, short floats included, loses digits. A change of sign
/// alone loses none.
template <class From, class To>
constexpr bool losesDigits() {
  if constexpr (std::integral<From> && std::integral<To>) {
    return sizeof(To) < sizeof(From);
  } else if constexpr (ShortFloat<From>) {
    return std::integral<To>;
  } else if constexpr (ShortFloat<To>) {
    return Number<From> && sizeof(From) > 1;
  } else {
    return !keepsValues<From, To>();
  }
}

template <class Acc>
struct KeepingDigitsOf {
  template <class T>
  static constexpr bool kAccepts = std::same_as<T, Acc> || (Number<T> && !losesDigits<Acc, T>());
};

/// Whether an operator on numbers takes or returns a type that is narrower than `Acc`. An argument
/// in braces reaches only a parameter that is no template, so no generic body sees the probe.
template <class Op, class Acc>
constexpr bool narrows() {
  if constexpr (Number<Acc> && std::is_invocable_v<const Op&, const Acc&, const Acc&>) {
    using Result = ResultOf<Op, const Acc&, const Acc&>;
    using Wide = Probe<KeepingDigitsOf<Acc>>;
    constexpr bool kNamesFirst = requires(const Op& op, const Acc& a) { op({}, a); };
    constexpr bool kNamesSecond = requires(const Op& op, const Acc& a) { op(a, {}); };
    constexpr bool kFirstIsWide =
        requires(const Op& op, const Acc& a) { op({std::declval<Wide>()}, a); };
    constexpr bool kSecondIsWide =
        requires(const Op& op, const Acc& a) { op(a, {std::declval<Wide>()}); };
    const bool isLogical = std::same_as<Result, bool>;
    return !isLogical && (losesDigits<Acc, Result>() || (kNamesFirst && !kFirstIsWide) ||
                          (kNamesSecond && !kSecondIsWide));
  } else {
    return false;
  }
}

/// Whether the operator that `Op` stands for exists, where `Op` cannot tell.
template <class Op, class Acc>
concept HasOperator =
    (!std::same_as<Op, Plus> || requires(const Acc& a, const Acc& b) { a + b; }) &&
    (!OneOf<Op, Min, Max> || requires(const Acc& a, const Acc& b) { static_cast<bool>(a < b); });

/// Refuses a type that cannot be an accumulator.
template <class Acc>
struct AccumulatorTypeCheck {
  static_assert(
      Element<Acc>,
      "mirrored: the accumulator must be trivially copyable, or a pair, tuple or "
      "std::array of such types, with no references. If its bytes are all there is to "
      "it, opt in: template <> inline constexpr bool mirrored::kCopiesAsBytes<T> = true;");
  static_assert(sizeof(Acc) <= kMaxAccumulatorBytes,
                "mirrored: the accumulator must take at most 1024 bytes");
};

/// Refuses an accumulator or operator that does not suit values of type `Value`.
template <class Acc, class Op, class Value>
struct AccumulatorCheck : AccumulatorTypeCheck<Acc>,
                          CallableCheck<Op>,
                          ExpressionCheck<Op, const Acc&, const Acc&> {
  static constexpr bool kConverts =
      Element<Acc> &&
      std::is_constructible_v<
          Acc, std::conditional_t<MoveOnly<Acc> && MoveOnly<Value>, Value, const Value&>>;
  static constexpr bool kCombines = std::is_invocable_r_v<Acc, const Op&, const Acc&, const Acc&>;
  static constexpr bool value = kConverts && kCombines && HasOperator<Op, Acc>;

  static_assert(!Element<Acc> || kConverts,
                "mirrored: the values must convert to the accumulator, which has init's type. "
                "init comes before the operator");
  static_assert(keepsValues<Value, Acc>(),
                "mirrored: the accumulator would narrow the values. It has init's type (in "
                "inclusiveScan, the output's): write 0.f, 0.0 or std::int64_t{0} rather than 0");
  static_assert(!kConverts || !LacksConst<Op, const Acc&, const Acc&>,
                "mirrored: the operator's operator() must be const, and a lambda not mutable");
  static_assert(!kConverts || kCombines || LacksConst<Op, const Acc&, const Acc&>,
                "mirrored: the operator must take two accumulators, by value or by const "
                "reference, and return one");
  static_assert(!kConverts || HasOperator<Op, Acc>,
                "mirrored: Plus needs the accumulator's operator+, and Min and Max its operator<. "
                "Define it and mark it MIRRORED_FN, or pass an operator of your own");
  static_assert(warnIf<keepsValues<Value, Acc>() && losesDigits<Value, Acc>(), NarrowAccumulator,
                       Value, Acc>());
  static_assert(warnIf<narrows<Op, Acc>(), NarrowOperator, Acc, Op>());
};

template <class Acc, class Op, class Value>
struct AccumulatorCheck<BytesOf<Acc>, OnBytesOf<Acc, Op>, Value>
    : AccumulatorCheck<Acc, Op, Original<Value>> {};

/// Refuses an output that cannot take an accumulator.
template <class Acc, Operable Out>
constexpr void checkResult() {
  static_assert(std::is_convertible_v<Original<Acc>, Original<ValueOf<Out>>>,
                "mirrored: init's type must convert to the output's element type");
}

/// What `reduce(in)` adds up in.
template <std::destructible T>
using SumOf =
    std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       std::conditional_t<HalfPrecision<T>, float, T>>;

/// Where `reduce(in)` starts. A default constructor need not give a zero, and Eigen's does not.
template <std::destructible T>
T zeroOf() {
  constexpr bool kIsPlain = std::is_trivially_copyable_v<T> && requires { T{}; };
  if constexpr (FixedMatrix<T>) {
    return T::Zero();
  } else if constexpr (kIsPlain) {
    return T{};
  } else {
    static_cast<void>(AccumulatorTypeCheck<T>());
    static_assert(!Element<T>,
                  "mirrored: the zero of this type is not known: call reduce(in, zero)");
    __builtin_unreachable();
  }
}

/// Whether `Op{}(A, B)` is a constant, and lies between `Low` and `High`.
template <class Op, auto A, auto B, auto Low, auto High = Low>
concept Gives = requires { typename std::enable_if_t<(Low <= Op{}(A, B) && Op{}(A, B) <= High)>; };

/// Whether a generic operator, such as `[](auto a, auto b) { return a + b; }`, adds signed integers
/// up to their limits and neither wraps nor saturates beyond. Its body may not compile for a wider
/// type, so it is only tried on this one.
template <class Op, class T, T Min = std::numeric_limits<T>::min(),
          T Max = std::numeric_limits<T>::max()>
constexpr bool isGenericSum() {
  if constexpr (requires(const Op& op) { op({}, {}); } || !std::is_empty_v<Op>) {
    return false;
  } else {
    return Gives<Op, T{3}, T{5}, 8> && Gives<Op, T{Max - 5}, T{5}, Max> &&
           Gives<Op, T{-5}, T{Min + 5}, Min> && Gives<Op, Max, Min, -1> &&
           !Gives<Op, Max, T{1}, Min, Max>;
  }
}

/// Whether `Plus` can take the place of `Op`, which was given for an `Init`.
template <class Op, class Init>
concept Adds = OneOf<Op, Plus, std::plus<>, std::plus<Init>> ||
               (std::signed_integral<Init> && isGenericSum<Op, Init>());

/// Whether `Op` does on a `Wide` what it does on an `Init`, but for overflow: it is a sum or a
/// product, or is written for numbers of that kind and width.
template <class Op, class Init, class Wide>
concept Widens = std::same_as<Op, std::multiplies<>> || Adds<Op, Init> || (requires(const Op& op) {
                   requires Number<decltype(op({}, {}))> && sizeof(op({}, {})) >= sizeof(Wide);
                 } && !narrows<Op, Wide>());

/// The type in which a skeleton accumulates into elements of type `Out`. That is `Init`, unless it
/// would overflow where `Out` need not. Unsigned integers are meant to wrap round, and stay.
template <class Init, class Op, Element Out>
constexpr auto accumulatorFor() {
  constexpr bool kIsWider = Number<Out> && sizeof(Out) > sizeof(Init);
  if constexpr (std::signed_integral<Init> && sizeof(Init) < sizeof(std::int64_t) &&
                (kIsWider || std::floating_point<Out>)) {
    using Wide = std::conditional_t<std::signed_integral<Out>, Out, std::int64_t>;
    return std::type_identity<std::conditional_t<Widens<Op, Init, Wide>, Wide, Init>>();
  } else if constexpr (HalfPrecision<Init> && std::floating_point<Out>) {
    return std::type_identity<std::conditional_t<Widens<Op, Init, Out>, Out, Init>>();
  } else {
    return std::type_identity<Init>();
  }
}

/// The `init` and `op` of a user's call, as a skeleton with elements of type `Out` uses them.
template <Element Out, class Init, class GivenOp>
struct Accumulation : AccumulatorTypeCheck<Plain<Init>> {
  using Chosen = typename decltype(accumulatorFor<Plain<Init>, GivenOp, Out>())::type;
  using Acc = Copyable<Chosen>;
  static constexpr bool kReplacesOp =
      requires { requires !std::same_as<Chosen, Plain<Init>> && Adds<GivenOp, Plain<Init>>; };
  using Op = std::conditional_t<kReplacesOp, Plus, OnCopyable<Chosen, GivenOp>>;

  static Acc init(const Init& given) { return static_cast<Acc>(detail::plainValue(given)); }

  static Op op([[maybe_unused]] GivenOp given) {
    if constexpr (kReplacesOp) {
      return {};
    } else {
      return detail::onCopyable<Chosen>(std::move(given));
    }
  }
};

}  // namespace mirrored::detail
