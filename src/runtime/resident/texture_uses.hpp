#pragma once

#include <vector>

#include "mirrored/runtime/job.hpp"

// A sampler is valid on one device, so a skeleton must know which ones its function holds. It
// copies the function, and each sampler in there reports its texture's id as it is copied.

namespace mirrored::detail {

class ResidentTexture;

/// Gives a texture its id.
std::uint64_t registerTexture(ResidentTexture& texture);
void unregisterTexture(std::uint64_t id) noexcept;

/// The textures that `kernel` samples. Throws `std::invalid_argument` if one has been destroyed,
/// or if they are not all on one device.
std::vector<ResidentTexture*> texturesUsedBy(const KernelRef& kernel, const char* operation);

}  // namespace mirrored::detail
