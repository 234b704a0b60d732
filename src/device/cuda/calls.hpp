#pragma once

#include <cuda_runtime_api.h>

#include "mirrored/device/cuda_check.hpp"

namespace mirrored::detail {

/// Whether a call succeeded. A failure is cleared and not reported.
inline bool succeeded(cudaError_t code) noexcept {
  if (code != cudaSuccess) cudaGetLastError();
  return code == cudaSuccess;
}

/// Whether an allocation found room. Throws `DeviceError` for any other failure.
inline bool allocated(cudaError_t code, const char* call) {
  if (code != cudaErrorMemoryAllocation) checkCuda(code, call);
  return succeeded(code);
}

}  // namespace mirrored::detail
