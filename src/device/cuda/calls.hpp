#pragma once

#include <cuda_runtime_api.h>

#include "mirrored/device/cuda_check.hpp"

namespace mirrored::detail {

/// Whether a call succeeded. A failure is cleared and not reported.
inline bool succeeded(cudaError_t code) noexcept {
  if (code != cudaSuccess) cudaGetLastError();
  return code == cudaSuccess;
}

/// Whether a query found its work done. Work that is not is no failure.
inline bool isReady(cudaError_t code) noexcept {
  return code != cudaErrorNotReady && succeeded(code);
}

/// Whether an allocation found room. Throws `DeviceError` for any other failure.
inline bool allocated(cudaError_t code, const char* call) {
  if (code != cudaErrorMemoryAllocation) checkCuda(code, call);
  return succeeded(code);
}

/// Makes a GPU current, and restores the caller's on leaving the scope.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int ordinal_;
  int previous_ = 0;
};

}  // namespace mirrored::detail
