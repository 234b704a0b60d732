#pragma once

#include <cuda_runtime_api.h>

#include "device/backend.hpp"

namespace mirrored::detail {

/// Queues one kernel that does all `copies`, a block for each. The list and both ends of each
/// copy must be visible to the GPU. A copy with no source writes zeros.
void launchCopyKernel(std::span<const Copy> copies, cudaStream_t stream);

/// Queues a kernel that has the host's bytes, at most `kMaxInlineBytes`, among its arguments.
void launchInlineCopy(const Copy& copy, cudaStream_t stream);

}  // namespace mirrored::detail
