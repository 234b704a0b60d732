#pragma once

#include "device/cuda/cuda_context.hpp"
#include "mirrored/coherence/short_list.hpp"
#include "mirrored/device/kernel_call.hpp"

// A `KernelCall` as CUDA's driver takes it. All of this needs a `CudaScope` of the kernel's GPU.

namespace mirrored::detail {

inline CUfunction functionOf(const KernelCall& call) {
  return static_cast<CUfunction>(const_cast<void*>(call.function));
}

/// The address of each of a call's arguments.
ShortList<void*, 32> argumentsOf(const KernelCall& call);

/// Whether the GPU's code for a kernel awaits earlier work itself, and so may be started early.
bool mayStartEarly(const KernelCall& call);

/// Queues a kernel.
void launchKernel(const KernelCall& call, cudaStream_t stream);

}  // namespace mirrored::detail
