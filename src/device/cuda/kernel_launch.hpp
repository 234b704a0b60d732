#pragma once

#include <memory_resource>
#include <vector>

#include "device/cuda/cuda_context.hpp"
#include "mirrored/device/kernel_call.hpp"

// A `KernelCall` as CUDA's driver takes it. All of this needs a `CudaScope` of the kernel's GPU.

namespace mirrored::detail {

inline CUfunction functionOf(const KernelCall& call) {
  return static_cast<CUfunction>(const_cast<void*>(call.function));
}

/// The address of each of a call's arguments. A usual number of them takes no allocation.
class ArgumentList {
 public:
  explicit ArgumentList(const KernelCall& call);

  void** data() { return addresses_.data(); }

 private:
  alignas(void*) std::byte room_[256];
  std::pmr::monotonic_buffer_resource memory_{room_, sizeof(room_),
                                              std::pmr::new_delete_resource()};
  std::pmr::vector<void*> addresses_{&memory_};
};

/// Whether the GPU's code for a kernel awaits earlier work itself, and so may be started early.
bool mayStartEarly(const KernelCall& call);

/// Queues a kernel.
void launchKernel(const KernelCall& call, cudaStream_t stream);

}  // namespace mirrored::detail
