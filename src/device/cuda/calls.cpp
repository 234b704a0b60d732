#include "device/cuda/calls.hpp"

#include "device/devices.hpp"
#include "mirrored/device/errors.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

std::string describe(cudaError_t code) {
  return std::string(cudaGetErrorString(code)) + " (" + cudaGetErrorName(code) + ")";
}

}  // namespace

void checkCuda(int code, const char* call) {
  const auto error = static_cast<cudaError_t>(code);
  if (succeeded(error)) return;
  int ordinal = 0;
  succeeded(cudaGetDevice(&ordinal));
  throw DeviceError(message(call, describe(error), " on GPU ", ordinal), code);
}

// Counting the devices still succeeds in a forked child, and once CUDA has shut down.
bool cudaIsUsable() {
  int count = 0;
  int current = 0;
  return succeeded(cudaGetDeviceCount(&count)) && count > 0 && succeeded(cudaGetDevice(&current));
}

int cudaDeviceCount() {
  int count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (succeeded(code)) return count;
  throw DeviceError(message("Context", "CUDA was asked for, but there is no usable driver or GPU: ",
                            describe(code), "; the specs cpu and emulated:N need neither"),
                    code);
}

int currentCudaDevice() {
  cudaDeviceCount();
  int ordinal = 0;
  checkCuda(cudaGetDevice(&ordinal), "cudaGetDevice");
  return ordinal;
}

}  // namespace mirrored::detail
