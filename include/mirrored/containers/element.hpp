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
/// It holds for a `std::pair`, `std::tuple` or `std::array` if it does for the members.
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

/// An element that only its bytes can copy.
template <class T>
concept MoveOnly =
    Element<T> && std::is_move_constructible_v<T> && !std::is_copy_constructible_v<T>;

/// A copy of a value, even of a type that can only be moved.
MIRRORED_DETAIL_ANY_SPACE
template <class T>
  requires(std::is_copy_constructible_v<T> || MoveOnly<T>)
MIRRORED_DETAIL_INLINE MIRRORED_FN constexpr T copyOf(const T& value) {
  if constexpr (MoveOnly<T>) {
    alignas(T) std::byte bytes[sizeof(T)];
    std::memcpy(bytes, static_cast<const void*>(std::addressof(value)), sizeof(T));
    return std::move(*reinterpret_cast<T*>(bytes));
  } else {
    return value;
  }
}

}  // namespace detail
}  // namespace mirrored
