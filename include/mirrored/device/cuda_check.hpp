#pragma once

namespace mirrored::detail {

/// Throws `DeviceError` unless `code`, a `cudaError_t`, is success. It first clears CUDA's last
/// error, so that the user's code does not report it as its own.
void checkCuda(int code, const char* call);

}  // namespace mirrored::detail
