#pragma once

#include <concepts>
#include <type_traits>

#include "mirrored/containers/element.hpp"
#include "mirrored/containers/element_proxy.hpp"

// Eigen's operators give expressions, which refer to their operands until they are converted. Its
// types are known by their members, so that no header of Eigen's is needed.

namespace mirrored::detail {

/// A matrix or array of Eigen's that copies as bytes.
template <class T>
concept FixedMatrix = requires {
  typename T::PlainObject;
  requires std::is_default_constructible_v<T> && kCopiesAsBytes<T> && T::SizeAtCompileTime > 0;
};

/// Such as `a + b` or `Vector3f::Zero()`. An inner product stands for its number.
template <class T>
concept Expression = requires { typename T::PlainObject; } && !std::is_default_constructible_v<T> &&
                     !std::is_convertible_v<T, typename T::Scalar>;

/// As an `init` or a constant, an expression stands for its value.
template <Expression T>
struct Unproxied<T> {
  using Type = typename T::PlainObject;
};

/// The value of an `init` or a constant.
template <std::destructible T>
Plain<T> plainValue(const T& given) {
  if constexpr (MoveOnly<T>) {
    return detail::copyOf(given);
  } else {
    return static_cast<Plain<T>>(given);
  }
}

/// The type in which a function's result outlives the function's arguments.
template <class T>
using Evaluated = std::conditional_t<Expression<T> && FixedMatrix<Plain<T>>, Plain<T>, T>;

/// A window or a segment whose elements are temporary matrices.
template <class T>
concept GivesMatricesByValue = requires(const T& values) {
  { values[0] } -> FixedMatrix;
};

template <class Result, class F, class... Parameters>
std::bool_constant<(FixedMatrix<Parameters> || ...)> takesMatricesByValue(
    Result (F::*)(Parameters...) const);

/// Whether `F` returns an expression although it has matrices that end with its call.
template <class F, class... Arguments>
concept MayDangle = Expression<std::remove_cv_t<std::invoke_result_t<const F&, Arguments...>>> &&
                    ((GivesMatricesByValue<std::remove_cvref_t<Arguments>> || ...) ||
                     decltype(detail::takesMatricesByValue(&F::operator()))::value);

/// Refuses such a function.
template <class F, class... Arguments>
struct ExpressionCheck {
  static_assert(!MayDangle<F, Arguments...>,
                "mirrored: the function returns an expression that would outlive its operands. "
                "Declare its result, as in -> Eigen::Vector3f");
};

}  // namespace mirrored::detail
