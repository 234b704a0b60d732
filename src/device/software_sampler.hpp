#pragma once

#include "device/texel_array.hpp"

namespace mirrored::detail {

/// What a GPU's texture unit gives at `position`, which is x, y, z. Fills one value a channel.
void sampleInSoftware(const std::byte* texels, const TexelLayout& layout, const SamplingMode& mode,
                      const std::array<float, 3>& position, float* values);

}  // namespace mirrored::detail
