#pragma once

#include <cstdio>
#include <cstdlib>
#include <mirrored/runtime/context.hpp>

/// The exit code that CTest shows as skipped.
inline constexpr int kSkipped = 77;

/// Whether `MIRRORED_DEVICES` asks for a GPU that this machine does not have.
inline bool lacksGpu() {
  const char* const spec = std::getenv("MIRRORED_DEVICES");
  if (spec == nullptr || !std::string_view(spec).starts_with("cuda")) return false;
  try {
    static_cast<void>(mirrored::Context::global());
    return false;
  } catch (const mirrored::DeviceError& error) {
    if (mirrored::Context("auto").isCuda()) throw;
    std::puts(error.what());
    return true;
  }
}
