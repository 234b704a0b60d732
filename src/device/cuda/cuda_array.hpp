#pragma once

#include "device/cuda/cuda_context.hpp"
#include "device/texel_array.hpp"

namespace mirrored::detail {

/// A `cudaArray` on a GPU; null if the GPU is full.
std::unique_ptr<TexelArray> allocateCudaArray(const CudaContext& context,
                                              const TexelLayout& layout);

/// The largest texture of a rank that a GPU can have.
TextureExtents largestCudaArray(int ordinal, int rank);

}  // namespace mirrored::detail
