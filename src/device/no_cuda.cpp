#include "device/backend.hpp"
#include "device/message.hpp"
#include "mirrored/device/errors.hpp"

namespace mirrored::detail {
namespace {

[[noreturn]] void throwNoCuda() {
  constexpr int kNoDevice = 100;  // cudaErrorNoDevice
  throw DeviceError(message("Context", "CUDA was asked for, but this build of the library has ",
                            "none; rebuild with MIRRORED_ENABLE_CUDA=ON, or use cpu"),
                    kNoDevice);
}

}  // namespace

bool cudaIsUsable() { return false; }
int cudaDeviceCount() { throwNoCuda(); }
int currentCudaDevice() { throwNoCuda(); }
Backends openCudaDevices(std::span<const int> /*ordinals*/) { throwNoCuda(); }

}  // namespace mirrored::detail
