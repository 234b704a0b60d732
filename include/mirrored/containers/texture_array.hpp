#pragma once

#include "mirrored/containers/concepts.hpp"
#include "mirrored/containers/device_buffer.hpp"
#include "mirrored/containers/sampler.hpp"

namespace mirrored {

namespace detail {

/// A vector, grid, span or slice of `T`.
template <class C, class T>
concept ContainerOf = Container<C> && std::same_as<ValueOf<C>, T>;

}  // namespace detail

/// A 1D, 2D or 3D array on one device, made for sampling: on a GPU, a `cudaArray`. Move-only.
///
/// `T` has 1, 2 or 4 channels of `float` or of 8- or 16-bit integers: a number, a `std::array`, or
/// a CUDA type such as `uchar4`. Outside the texture, texels are row-major and unpadded. Copies
/// and the destructor are ordered as those of `DeviceMemory`: a copy from a device is only queued.
/// A source or target of the wrong size, shape or context throws `std::invalid_argument`, and
/// nothing is copied.
template <class T>
class TextureArray {
  static_assert(detail::Texel<T>,
                "mirrored: a texel has 1, 2 or 4 channels of float or of 8- or 16-bit integers");

 public:
  /// The type of a texel.
  using value_type = T;

  /// Texels of unspecified value. Evicts to make room, or throws `OutOfMemory`. Throws
  /// `std::invalid_argument` for a width of 0 or a depth without a height, and `std::length_error`
  /// beyond the device's largest texture.
  explicit TextureArray(const TextureExtents& extents, const Context& context = Context::global(),
                        int device = 0)
      : context_(context),
        device_(device),
        extents_(extents),
        texture_(detail::Texture::create(context, device, extents, detail::formatOf<T>())) {}
  /// A texture with the shape, context and values of a grid, or a 1D one of a vector. Blocks until
  /// any stream may sample it.
  template <detail::ContainerOf<T> C>
  explicit TextureArray(const C& source, int device = 0)
      : context_(source.context()),
        device_(device),
        extents_(detail::textureExtentsOf(detail::operandOf(source))),
        texture_(
            detail::Texture::create(detail::operandOf(source), device, detail::formatOf<T>())) {}
  /// Takes the array, and its samplers stay valid; `other` is left with no texels.
  TextureArray(TextureArray&& other) noexcept : context_(other.context_) { swap(other); }
  /// Frees its own array and takes that of `other`, which is left with no texels.
  TextureArray& operator=(TextureArray&& other) noexcept {
    TextureArray(std::move(other)).swap(*this);
    return *this;
  }

  /// Exchanges the arrays. Samplers follow theirs.
  void swap(TextureArray& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(device_, other.device_);
    std::swap(extents_, other.extents_);
    texture_.swap(other.texture_);
  }

  /// The extents, with 0 for an axis that it lacks.
  [[nodiscard]] TextureExtents extents() const noexcept { return extents_; }
  /// The texels along x.
  [[nodiscard]] std::size_t width() const noexcept { return extents_.width; }
  /// The texels along y; 0 in 1D.
  [[nodiscard]] std::size_t height() const noexcept { return extents_.height; }
  /// The texels along z; 0 in 1D and 2D.
  [[nodiscard]] std::size_t depth() const noexcept { return extents_.depth; }
  /// The number of axes.
  [[nodiscard]] int rank() const noexcept { return detail::rankOf(extents_); }
  /// The number of texels.
  [[nodiscard]] std::size_t size() const noexcept { return detail::texelCount(extents_); }
  /// The number of channels in a texel.
  [[nodiscard]] static constexpr std::size_t channels() noexcept { return detail::kChannels<T>; }
  /// The context that it belongs to.
  [[nodiscard]] Context context() const noexcept { return context_; }
  /// Its device's number in that context.
  [[nodiscard]] int device() const noexcept { return device_; }

  /// What a trace calls it; empty unless it was given one.
  [[nodiscard]] std::string name() const { return texture_ ? texture_->name() : ""; }
  /// Gives it a name, which may be any text.
  void setName(std::string name) { core().name() = std::move(name); }

  /// The `cudaArray_t`; null if there is no GPU. To write through it after the host has sampled the
  /// texture, take it again.
  [[nodiscard]] cudaArray* nativeHandle() { return core().native(detail::Access::write); }
  /// The same as a `cudaArray_const_t`.
  [[nodiscard]] const cudaArray* nativeHandle() const {
    return core().native(detail::Access::read);
  }

  /// Uploads all the texels.
  void assign(std::span<const T> source, StreamRef stream = {}) {
    core().upload(source.data(), source.size(), stream);
  }
  /// Copies all the texels from a buffer on any device of the context.
  void assign(const DeviceBuffer<T>& source, StreamRef stream = {}) {
    core().assign(source.memory(), stream);
  }
  /// Copies all the texels from a grid of the same shape, or a vector of the same size. What
  /// devices hold of it does not pass through the host.
  template <detail::ContainerOf<T> C>
  void assign(const C& source, StreamRef stream = {}) {
    core().assign(detail::operandOf(source), stream);
  }

  /// Downloads all the texels.
  void copyToHost(std::span<T> target, StreamRef stream = {}) const {
    core().download(target.data(), target.size(), stream);
  }

  /// Downloads one texel of a 1D texture. Throws `std::out_of_range`, or `std::invalid_argument`
  /// for the wrong number of coordinates.
  T operator()(std::size_t x) const { return texel(1, {x, 0, 0}); }
  /// The same in 2D.
  T operator()(std::size_t y, std::size_t x) const { return texel(2, {x, y, 0}); }
  /// The same in 3D.
  T operator()(std::size_t z, std::size_t y, std::size_t x) const { return texel(3, {x, y, z}); }

  /// A sampler of this texture. Throws `std::invalid_argument` for `Address::wrap` or
  /// `Address::mirror` without `Scale::normalized`, which CUDA would silently clamp.
  [[nodiscard]] Sampler<T> sampler(Filter filter = Filter::nearest,
                                   Address address = Address::clamp,
                                   Scale scale = Scale::texels) const& {
    return {core(), rank(), {filter, address, scale}};
  }
  /// Name the texture first: its sampler would outlive it.
  void sampler(Filter = {}, Address = {}, Scale = {}) const&& = delete;

 private:
  [[nodiscard]] detail::Texture& core() const {
    if (!texture_) detail::throwMovedTexture();
    return *texture_;
  }

  [[nodiscard]] T texel(int rank, const std::array<std::size_t, 3>& position) const {
    T value{};
    core().readTexel(rank, position, &value);
    return value;
  }

  Context context_;
  int device_ = 0;
  TextureExtents extents_;
  std::unique_ptr<detail::Texture> texture_;  // null once moved from
};

/// Deduces the texel type from a grid or vector.
template <detail::Container C, std::integral... OptionalDevice>
TextureArray(const C&, OptionalDevice...) -> TextureArray<detail::ValueOf<C>>;

}  // namespace mirrored
