#pragma once

#include <cuda_runtime_api.h>

#include "device/backend.hpp"

namespace mirrored::detail {

/// A block of a kernel copies no more than this, so that the blocks have similar work.
inline constexpr std::size_t kPieceBytes = std::size_t{16} << 10;

/// Queues one kernel that does all `copies`, a block for each. The list and both ends of each
/// copy must be visible to the GPU. A copy with no source writes zeros.
void launchCopyKernel(std::span<const Copy> copies, cudaStream_t stream);

/// Submits a kernel that has `copies`, at most `kMostHeldCopies`, among its arguments. Returns
/// false if they are too large for that to pay. The device must be current.
bool trySubmitCopies(Backend& device, std::span<const Copy> copies);

/// The same for the host's bytes of an upload, at most `kMaxInlineBytes`.
void submitInlineCopy(Backend& device, const Copy& copy);

}  // namespace mirrored::detail
