#pragma once

#include <array>
#include <concepts>
#include <type_traits>

#include "mirrored/device/texture_options.hpp"

namespace mirrored::detail {

/// The type of each channel of a texel.
template <class T>
struct ChannelOf {
  using Type = T;
};

template <class Channel, std::size_t N>
struct ChannelOf<std::array<Channel, N>> {
  using Type = Channel;
};

/// `float2`, `uchar4` and the like, known by their members so that no CUDA header is needed.
template <class T>
concept VectorType =
    std::is_aggregate_v<T> &&
    ((sizeof(T) == sizeof(T::x)) ||
     (std::same_as<decltype(T::x), decltype(T::y)> &&
      (sizeof(T) == 2 * sizeof(T::x) || (std::same_as<decltype(T::x), decltype(T::z)> &&
                                         std::same_as<decltype(T::x), decltype(T::w)>))));

template <VectorType T>
struct ChannelOf<T> {
  using Type = decltype(T::x);
};

template <class T>
using Channel = typename ChannelOf<T>::Type;

template <class T>
inline constexpr std::size_t kChannelBytes = sizeof(Channel<T>);

template <class T>
inline constexpr std::size_t kChannels = sizeof(T) / kChannelBytes<T>;

/// What a texture can hold.
template <class T>
concept Texel =
    std::is_trivially_copyable_v<T> && !std::is_const_v<T> &&
    (std::same_as<Channel<T>, float> ||
     (std::integral<Channel<T>> && !std::same_as<Channel<T>, bool> && kChannelBytes<T> <= 2)) &&
    (kChannels<T> == 1 || kChannels<T> == 2 || kChannels<T> == 4);

template <Texel T>
constexpr TexelFormat formatOf() {
  using enum ChannelType;
  constexpr bool kSigned = std::is_signed_v<Channel<T>>;
  constexpr ChannelType kInteger =
      kChannelBytes<T> == 1 ? (kSigned ? int8 : uint8) : (kSigned ? int16 : uint16);
  return {std::integral<Channel<T>> ? kInteger : float32, kChannels<T>, sizeof(T)};
}

}  // namespace mirrored::detail
