#pragma once

#include <array>

#include "mirrored/device/annotations.hpp"
#include "mirrored/device/texture_options.hpp"
#include "mirrored/runtime/device_memory.hpp"
#include "mirrored/runtime/operand.hpp"

namespace mirrored::detail {

/// The untyped core of a texture. `count`s are of texels.
class Texture {
 public:
  static std::unique_ptr<Texture> create(const Context& context, int device,
                                         const TextureExtents& extents, const TexelFormat& format);
  /// A texture with a container's shape and values, ready for any stream.
  static std::unique_ptr<Texture> create(const Operand& source, int device,
                                         const TexelFormat& format);
  virtual ~Texture() = default;

  /// No other texture of the process has had it.
  [[nodiscard]] virtual std::uint64_t id() const = 0;
  virtual std::string& name() = 0;
  /// The array, whose texels the caller may change if `access` writes.
  virtual cudaArray* native(Access access) = 0;

  virtual void upload(const void* texels, std::size_t count, StreamRef stream) = 0;
  virtual void assign(const DeviceMemory& source, StreamRef stream) = 0;
  virtual void assign(const Operand& source, StreamRef stream) = 0;
  virtual void download(void* texels, std::size_t count, StreamRef stream) = 0;
  /// Downloads the texel at x, y, z, of which the caller gave `rank`.
  virtual void readTexel(int rank, const std::array<std::size_t, 3>& position, void* texel) = 0;

  /// Checks the mode, and gives its `cudaTextureObject_t`; 0 if there is no GPU.
  virtual std::uint64_t objectFor(const SamplingMode& mode) = 0;
  /// Samples in software at x, y, z. Fills one value a channel.
  virtual void sampleOnHost(const SamplingMode& mode, const std::array<float, 3>& position,
                            float* values) = 0;
};

/// The extents of a texture with a container's shape. Throws `std::invalid_argument` if none has.
TextureExtents textureExtentsOf(const Operand& container);

[[noreturn]] void throwMovedTexture();

/// Tells a skeleton that is copying its function on this thread that the function uses a texture.
void noteTextureUse(std::uint64_t id);

/// Makes a texture known to any skeleton whose function holds this, however deep inside.
class TextureUse {
 public:
  explicit TextureUse(std::uint64_t id) : id_(id) {}
  MIRRORED_FN TextureUse(const TextureUse& other) : id_(other.id_) {
#ifndef __CUDA_ARCH__
    noteTextureUse(id_);
#endif
  }
  TextureUse& operator=(const TextureUse&) = default;

 private:
  std::uint64_t id_;
};

}  // namespace mirrored::detail
