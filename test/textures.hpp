#pragma once

#include <cstring>
#include <mirrored/containers/texture_array.hpp>
#include <random>

#include "buffers.hpp"

using mirrored::Address;
using mirrored::Filter;
using mirrored::MirroredGrid;
using mirrored::Scale;
using mirrored::TextureArray;
using mirrored::TextureExtents;

/// Integers over their whole range, or floats in [-1, 1).
template <class T>
std::vector<T> randomTexels(std::size_t count) {
  using Channel = mirrored::detail::Channel<T>;
  std::mt19937 random(5);
  std::vector<Channel> channels(count * TextureArray<T>::channels());
  for (Channel& channel : channels) {
    channel = std::integral<Channel>
                  ? static_cast<Channel>(random())
                  : static_cast<Channel>(std::uniform_real_distribution<float>(-1, 1)(random));
  }
  std::vector<T> texels(count);
  std::memcpy(texels.data(), channels.data(), count * sizeof(T));
  return texels;
}

/// 3 rows of 7, holding 10y + x.
inline MirroredGrid<float> tensAndUnits() {
  MirroredGrid<float> grid({3, 7});
  for (std::size_t y = 0; y < 3; ++y) {
    for (std::size_t x = 0; x < 7; ++x) grid(y, x) = static_cast<float>(10 * y + x);
  }
  return grid;
}
