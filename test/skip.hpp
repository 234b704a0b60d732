#pragma once

#include <cstdio>
#include <mirrored/runtime/context.hpp>

/// The exit code that CTest shows as skipped.
inline constexpr int kSkipped = 77;

/// Whether `MIRRORED_DEVICES` asks for a GPU that this machine does not have.
inline bool lacksGpu() {
  try {
    static_cast<void>(mirrored::Context::global());
    return false;
  } catch (const mirrored::DeviceError& error) {
    if (mirrored::Context("auto").isCuda()) throw;
    std::puts(error.what());
    return true;
  }
}
