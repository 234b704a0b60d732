#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>

#include "mirrored/containers/element_proxy.hpp"
#include "mirrored/runtime/number_format.hpp"
#include "mirrored/skeletons/expressions.hpp"
#include "mirrored/skeletons/probes.hpp"
#include "mirrored/skeletons/values.hpp"

// Which types are numbers, or made of numbers, although C++ does not call them arithmetic.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace mirrored::detail {

template <class T>
concept NarrowerThanFloat =
    !Number<T> && sizeof(T) < sizeof(float) && std::is_convertible_v<float, T> &&
    std::is_convertible_v<const T&, float>;

/// A floating-point number such as `__half` or `_Float16`, whose sums are better made in `float`.
template <class T>
concept HalfPrecision = NarrowerThanFloat<T> &&
                        (!std::is_class_v<T> || std::same_as<T, __half> ||
                         std::same_as<T, __nv_bfloat16> || std::numeric_limits<T>::has_infinity);

// These tell a conversion to `float` from one through another number. Asking for
// `x.operator float()` does not: nvcc's answer depends on where the concept is first used.
void takeFloat(float);
void takeFloat(int) = delete;

/// A fractional number that is narrower than `float`. Beside `HalfPrecision`, that is a user's
/// fixed-point number or angle, which may mean its own addition.
template <class T>
concept ShortFloat =
    HalfPrecision<T> || (NarrowerThanFloat<T> && requires(const T& x) { detail::takeFloat(x); });

/// `value`, or `otherwise` if `value` is a NaN.
template <std::move_constructible T>
MIRRORED_FN constexpr T unlessNan(T value, [[maybe_unused]] const T& otherwise) {
  if constexpr (std::floating_point<T>) {
    return __builtin_isnan(value) ? otherwise : value;
  } else if constexpr (ShortFloat<T>) {
    return detail::copyOf(__builtin_isnan(static_cast<float>(value)) ? otherwise : value);
  } else {
    return value;
  }
}

/// A `std::complex`, a `cuda::std::complex`, or a class like them.
template <class T>
concept Complex = requires(const T& z) {
  { z.real() + z.imag() } -> std::floating_point;
  requires sizeof(T) == 2 * sizeof(z.real() + z.imag());
};

/// The type of a complex number's real part.
template <Complex T>
using PartOf = std::remove_cvref_t<decltype(std::declval<const T&>().real())>;

/// How many whole `Scalar`s fit in that many bytes.
template <Number Scalar>
constexpr std::size_t scalarsIn(std::size_t bytes) {
  return bytes / sizeof(Scalar);
}

/// Whether `T` is up to 32 `Scalar`s and nothing else: an aggregate such as a `float3`, a matrix,
/// or a pair, tuple or array of those.
template <class T, Number Scalar>
constexpr bool isMadeOf() {
  constexpr std::size_t kCount = scalarsIn<Scalar>(sizeof(T));
  if constexpr (!std::is_class_v<T> || kCount > 32 || sizeof(T) % sizeof(Scalar) != 0) {
    return std::same_as<T, Scalar>;
  } else if constexpr (FixedMatrix<T>) {
    return std::same_as<typename T::Scalar, Scalar> && T::SizeAtCompileTime == kCount;
  } else if constexpr (!std::is_trivially_copyable_v<T> &&
                       requires { std::tuple_size<T>::value; }) {
    return []<std::size_t... K>(std::index_sequence<K...>) {
      return (isMadeOf<std::remove_cv_t<std::tuple_element_t<K, T>>, Scalar>() && ...) &&
             (sizeof(std::tuple_element_t<K, T>) + ... + 0) == sizeof(T);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (std::is_aggregate_v<T> && (std::floating_point<Scalar> ||
                                                  std::has_unique_object_representations_v<T>)) {
    return kTakesProbes<T, Probe<OnlyType<Scalar>>, kCount>;
  } else {
    return false;
  }
}

template <Trivial Scalar>
long double readScalar(const std::byte* address) {
  Slot<Scalar> scalar;
  std::memcpy(static_cast<void*>(&scalar), address, sizeof(Scalar));
  return static_cast<long double>(
      static_cast<std::conditional_t<Number<Scalar>, Scalar, float>>(scalar.value));
}

template <Trivial Scalar, std::size_t Count>
inline constexpr NumberFormat kNumberFormat{Count, sizeof(Scalar), std::integral<Scalar>,
                                            readScalar<Scalar>};

template <Trivial T, Number... Scalars>
constexpr const NumberFormat* formatAmong() {
  const NumberFormat* format = nullptr;
  ((format =
        isMadeOf<T, Scalars>() ? &kNumberFormat<Scalars, scalarsIn<Scalars>(sizeof(T))> : format),
   ...);
  return format;
}

/// How to read a `T` as numbers; null if it is not made of one kind of them.
template <Trivial T>
constexpr const NumberFormat* numberFormatOf() {
  if constexpr (Number<T> || ShortFloat<T>) {
    return &kNumberFormat<T, 1>;
  } else if constexpr (Complex<T>) {
    return &kNumberFormat<PartOf<T>, 2>;
  } else {
    return formatAmong<T, float, double, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t,
                       std::uint8_t>();
  }
}

}  // namespace mirrored::detail
