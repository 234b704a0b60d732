#pragma once

#include <cstddef>
#include <cstdint>

struct cudaArray;

namespace mirrored {

/// The size of a texture in texels. An axis that it lacks is 0, as in CUDA.
struct TextureExtents {
  std::size_t width = 0;   ///< Along x, the fastest axis.
  std::size_t height = 0;  ///< Along y; 0 for a 1D texture.
  std::size_t depth = 0;   ///< Along z; 0 for a 1D or 2D texture.

  /// Compares all three.
  friend bool operator==(const TextureExtents&, const TextureExtents&) = default;
};

/// How a sampler reads between texel centres.
enum class Filter : std::uint8_t {
  nearest,  ///< The texel that holds the position.
  linear,   ///< The neighbours, blended in steps of 1/256 of a texel.
};

/// What a sampler reads outside the texture.
enum class Address : std::uint8_t {
  clamp,   ///< The nearest texel.
  wrap,    ///< The texture, repeated. Needs `Scale::normalized`.
  mirror,  ///< The texture, repeated with every other copy flipped. Needs `Scale::normalized`.
  border,  ///< Zero.
};

/// The unit of a sampler's coordinates.
enum class Scale : std::uint8_t {
  texels,      ///< Texel i covers [i, i + 1), and its centre is at i + 0.5.
  normalized,  ///< Each axis covers [0, 1).
};

namespace detail {

enum class ChannelType : std::uint8_t { float32, int8, uint8, int16, uint16 };

struct TexelFormat {
  ChannelType type;
  std::size_t channels;
  std::size_t bytes;  ///< Of all the channels.
};

struct SamplingMode {
  Filter filter = Filter::nearest;
  Address address = Address::clamp;
  Scale scale = Scale::texels;

  friend bool operator==(const SamplingMode&, const SamplingMode&) = default;
};

constexpr int rankOf(const TextureExtents& extents) {
  return extents.depth != 0 ? 3 : extents.height != 0 ? 2 : 1;
}

constexpr std::size_t texelCount(const TextureExtents& extents) {
  return extents.width * (extents.height == 0 ? 1 : extents.height) *
         (extents.depth == 0 ? 1 : extents.depth);
}

}  // namespace detail
}  // namespace mirrored
