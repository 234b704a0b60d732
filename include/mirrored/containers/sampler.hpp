#pragma once

#include <limits>

#include "mirrored/containers/texel.hpp"
#include "mirrored/runtime/texture.hpp"

namespace mirrored {

/// Reads a `TextureArray` at fractional coordinates: through the texture unit on a GPU, in software
/// elsewhere. Capture it in a skeleton's function, which then runs on the texture's device, or pass
/// it to a kernel there. It sees later assignments, and must not outlive the texture.
///
/// Coordinates come slowest axis first, as in a grid, which is the reverse of `tex2D`. The wrong
/// number of them gives NaN.
template <class T>
class Sampler {
  static_assert(detail::Texel<T>);
  using Channel = detail::Channel<T>;
  static constexpr std::size_t kChannels = detail::kChannels<T>;

 public:
  /// `T` if it is made of floats. Otherwise a `float`, or a `std::array` of them, on the integers'
  /// own scale: half way between 10 and 20 is 15.
  using value_type =
      std::conditional_t<std::same_as<Channel, float>, T,
                         std::conditional_t<kChannels == 1, float, std::array<float, kChannels>>>;

  /// For the library's own use.
  Sampler(detail::Texture& texture, int rank, const detail::SamplingMode& mode)
      : texture_(&texture),
        use_(texture.id()),
        object_(texture.objectFor(mode)),
        mode_(mode),
        rank_(rank) {}

  /// Samples a 1D texture.
  MIRRORED_FN value_type operator()(float x) const { return sample<1>(x, 0, 0); }
  /// Samples a 2D texture.
  MIRRORED_FN value_type operator()(float y, float x) const { return sample<2>(x, y, 0); }
  /// Samples a 3D texture.
  MIRRORED_FN value_type operator()(float z, float y, float x) const { return sample<3>(x, y, z); }

  /// The `cudaTextureObject_t`, which the texture owns; 0 if there is no GPU. With `Filter::linear`
  /// it reads integers as normalised floats.
  [[nodiscard]] MIRRORED_FN unsigned long long nativeHandle() const { return object_; }

 private:
  using Values = std::array<float, 4>;

  template <int Rank>
  [[nodiscard]] MIRRORED_FN value_type sample(float x, float y, float z) const {
    constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
    const Values all = rank_ == Rank ? read<Rank>(x, y, z) : Values{kNaN, kNaN, kNaN, kNaN};
    value_type value;
    __builtin_memcpy(&value, &all, sizeof value);
    return value;
  }

  template <int Rank>
  [[nodiscard]] MIRRORED_FN Values read(float x, float y, float z) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::same_as<Channel, float>) {
      return fetch<Rank, float4>(x, y, z, 1);
    } else {
      using Integers = std::conditional_t<std::is_signed_v<Channel>, int4, uint4>;
      return mode_.filter == Filter::linear
                 ? fetch<Rank, float4>(x, y, z, std::numeric_limits<Channel>::max())
                 : fetch<Rank, Integers>(x, y, z, 1);
    }
#else
    Values values{};
    texture_->sampleOnHost(mode_, {x, y, z}, values.data());
    return values;
#endif
  }

#ifdef __CUDA_ARCH__
  template <int Rank, detail::VectorType Fetched>
  __device__ Values fetch(float x, float y, float z, float scale) const {
    const Fetched texel = Rank == 1   ? tex1D<Fetched>(object_, x)
                          : Rank == 2 ? tex2D<Fetched>(object_, x, y)
                                      : tex3D<Fetched>(object_, x, y, z);
    const auto scaled = [=](float value) { return std::integral<Channel> ? value * scale : value; };
    return {scaled(texel.x), scaled(texel.y), scaled(texel.z), scaled(texel.w)};
  }
#endif

  detail::Texture* texture_;
  detail::TextureUse use_;
  std::uint64_t object_;
  detail::SamplingMode mode_;
  int rank_;
};

}  // namespace mirrored
