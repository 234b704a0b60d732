#include "device/devices.hpp"
#include "device/error_codes.hpp"
#include "device/profiler.hpp"

namespace mirrored::detail {
namespace {

[[noreturn]] void throwNoCuda() {
  throw deviceError(ErrorCode::noDevice, "Context",
                    "CUDA was asked for, but this build of the library has ",
                    "none; rebuild with MIRRORED_ENABLE_CUDA=ON, or use cpu");
}

}  // namespace

ProfilerRange::ProfilerRange(const std::string& /*text*/) {}
ProfilerRange::~ProfilerRange() {}  // NOLINT(modernize-use-equals-default)

bool cudaIsUsable() { return false; }
int cudaDeviceCount() { throwNoCuda(); }
int currentCudaDevice() { throwNoCuda(); }
Backends openCudaDevices(std::span<const int> /*ordinals*/) { throwNoCuda(); }

}  // namespace mirrored::detail
