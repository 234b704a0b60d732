#include "device/software_sampler.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace mirrored::detail {
namespace {

constexpr std::ptrdiff_t kOutside = -1;
constexpr double kWeightSteps = 256;

/// A texel along one axis, and its share of the result.
struct Tap {
  std::ptrdiff_t index = 0;
  float weight = 0;
};

using Taps = std::array<Tap, 2>;

// In texels, and brought to within a period of the texture, where it fits an integer.
double inTexels(float coordinate, double size, const SamplingMode& mode) {
  if (std::isnan(coordinate)) return 0;
  const double scale = mode.scale == Scale::normalized ? size : 1;
  if (mode.address == Address::clamp || mode.address == Address::border) {
    return std::clamp(coordinate * scale, -1.0, size + 1);
  }
  return std::isinf(coordinate) ? 0 : (coordinate - 2 * std::floor(coordinate / 2.0)) * scale;
}

std::ptrdiff_t texelIndex(std::ptrdiff_t index, std::ptrdiff_t size, Address address) {
  if (index >= 0 && index < size) return index;
  if (address == Address::border) return kOutside;
  if (address == Address::clamp) return index < 0 ? 0 : size - 1;
  const std::ptrdiff_t phase = (index + 2 * size) % (2 * size);
  if (phase < size) return phase;
  return address == Address::wrap ? phase - size : 2 * size - 1 - phase;
}

Taps tapsAt(float coordinate, std::size_t size, const SamplingMode& mode) {
  const auto tap = [&](double index, double weight) {
    return Tap{texelIndex(static_cast<std::ptrdiff_t>(index), static_cast<std::ptrdiff_t>(size),
                          mode.address),
               static_cast<float>(weight)};
  };
  const double at = inTexels(coordinate, static_cast<double>(size), mode);
  if (mode.filter == Filter::nearest) return {tap(std::floor(at), 1)};
  const double left = std::floor(at - 0.5);
  const double share = std::floor((at - 0.5 - left) * kWeightSteps + 0.5) / kWeightSteps;
  return {tap(left, 1 - share), tap(left + 1, share)};
}

// The hardware blends signed integers on a symmetric scale, which lacks the lowest value.
template <class Channel>
  requires std::is_arithmetic_v<Channel>
float readChannel(const std::byte* address, Filter filter) {
  Channel value;
  std::memcpy(&value, address, sizeof value);
  if constexpr (std::signed_integral<Channel>) {
    if (filter == Filter::linear && value == std::numeric_limits<Channel>::min()) ++value;
  }
  return value;
}

template <class Channel>
  requires std::is_arithmetic_v<Channel>
void blend(const std::byte* texels, const TexelLayout& layout, Filter filter,
           const std::array<Taps, 3>& taps, float* values) {
  const auto width = static_cast<std::ptrdiff_t>(layout.sizes()[0]);
  const auto height = static_cast<std::ptrdiff_t>(layout.sizes()[1]);
  const auto add = [&](const Tap& x, const Tap& y, const Tap& z) {
    const auto index = static_cast<std::size_t>((z.index * height + y.index) * width + x.index);
    const std::byte* const texel = texels + index * layout.format.bytes;
    for (std::size_t k = 0; k < layout.format.channels; ++k) {
      const float value = readChannel<Channel>(texel + k * sizeof(Channel), filter);
      values[k] =
          filter == Filter::nearest ? value : values[k] + x.weight * y.weight * z.weight * value;
    }
  };
  const auto counts = [](const Tap& tap) { return tap.weight != 0 && tap.index != kOutside; };
  std::fill_n(values, layout.format.channels, 0.F);
  for (const Tap& z : taps[2]) {
    for (const Tap& y : taps[1]) {
      for (const Tap& x : taps[0]) {
        if (counts(z) && counts(y) && counts(x)) add(x, y, z);
      }
    }
  }
}

}  // namespace

void sampleInSoftware(const std::byte* texels, const TexelLayout& layout, const SamplingMode& mode,
                      const std::array<float, 3>& position, float* values) {
  const auto rank = static_cast<std::size_t>(rankOf(layout.extents));
  std::array<Taps, 3> taps;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    taps[axis] = axis < rank ? tapsAt(position[axis], layout.sizes()[axis], mode) : Taps{Tap{0, 1}};
  }
  switch (layout.format.type) {
    case ChannelType::float32:
      return blend<float>(texels, layout, mode.filter, taps, values);
    case ChannelType::int8:
      return blend<std::int8_t>(texels, layout, mode.filter, taps, values);
    case ChannelType::uint8:
      return blend<std::uint8_t>(texels, layout, mode.filter, taps, values);
    case ChannelType::int16:
      return blend<std::int16_t>(texels, layout, mode.filter, taps, values);
    case ChannelType::uint16:
      return blend<std::uint16_t>(texels, layout, mode.filter, taps, values);
  }
}

}  // namespace mirrored::detail
