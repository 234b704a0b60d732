#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include "mirrored/device/annotations.hpp"

namespace mirrored {

/// Whether a copy of the bytes of a `T`, in any memory, is a `T` of the same value that needs no
/// destructor. Elements and accumulators must be such types. Specialise it for a type of which that
/// is true although it is not trivially copyable, such as a fixed-size matrix of Eigen's.
template <class T>
inline constexpr bool kCopiesAsBytes = std::is_trivially_copyable_v<T>;

/// @cond
template <class T>
inline constexpr bool kCopiesAsBytes<const T> = kCopiesAsBytes<T>;
template <class First, class Second>
inline constexpr bool kCopiesAsBytes<std::pair<First, Second>> =
    kCopiesAsBytes<First> && kCopiesAsBytes<Second>;
template <class... Members>
inline constexpr bool kCopiesAsBytes<std::tuple<Members...>> = (kCopiesAsBytes<Members> && ...);
template <class T, std::size_t Count>
inline constexpr bool kCopiesAsBytes<std::array<T, Count>> = kCopiesAsBytes<T>;
/// @endcond

namespace detail {

/// What a container can hold.
template <class T>
concept Element = kCopiesAsBytes<T> && !std::is_array_v<T>;

/// A copy of a value, even of a type that can only be moved.
template <Element T>
MIRRORED_FN T copyOf(const T& value) {
  if constexpr (std::is_copy_constructible_v<T>) {
    return value;
  } else {
    alignas(T) std::byte bytes[sizeof(T)];
    std::memcpy(bytes, std::addressof(value), sizeof(T));
    return std::move(*reinterpret_cast<T*>(bytes));
  }
}

}  // namespace detail
}  // namespace mirrored
