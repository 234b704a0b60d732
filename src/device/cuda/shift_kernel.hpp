#pragma once

#include "device/backend.hpp"

namespace mirrored::detail {

/// Submits the kernels of `Backend::shift`. The device must be current.
void submitShift(Backend& device, const Copy& copy, std::byte* scratch);

}  // namespace mirrored::detail
