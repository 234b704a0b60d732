#pragma once

#include <algorithm>
#include <array>

#include "device/backend.hpp"

namespace mirrored::detail {

/// What a texture holds. Outside its array, texels are row-major and unpadded.
struct TexelLayout {
  TextureExtents extents;
  TexelFormat format;

  /// The texels along x, y and z, with 1 for an axis that it lacks.
  [[nodiscard]] std::array<std::size_t, 3> sizes() const {
    return {extents.width, std::max<std::size_t>(extents.height, 1),
            std::max<std::size_t>(extents.depth, 1)};
  }
  [[nodiscard]] std::size_t count() const { return texelCount(extents); }
  [[nodiscard]] std::size_t bytes() const { return count() * format.bytes; }
};

/// A texture's memory on a device. The copies go on a user's stream, and need no lock.
class TexelArray {
 public:
  virtual ~TexelArray() = default;

  /// Queues a copy into all the texels, by `Route::upload` or `Route::local`.
  virtual void write(Route route, const std::byte* from, Stream& user) = 0;
  /// Queues a download of all the texels.
  virtual void read(std::byte* to, Stream& user) = 0;
  /// Queues a download of the texel with a row-major index.
  virtual void readOne(std::size_t index, std::byte* to, Stream& user) = 0;

  /// A `cudaTextureObject_t` that lasts as long as the array; 0 if there is no GPU.
  virtual std::uint64_t textureObject(const SamplingMode& /*mode*/) { return 0; }
  [[nodiscard]] virtual cudaArray* native() const { return nullptr; }
  /// The texels, if the host can read them where they are.
  [[nodiscard]] virtual const std::byte* hostAddress() const { return nullptr; }
};

}  // namespace mirrored::detail
