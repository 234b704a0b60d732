#pragma once

#include <concepts>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <mirrored/runtime/context.hpp>

namespace samples {

/// The exit code that CTest shows as skipped.
inline constexpr int kSkipped = 77;

struct Bytes {
  std::size_t toDevice = 0;
  std::size_t toHost = 0;
};

/// Prints what a step moved, and resets the counters. Throws if it was wrong or moved too much.
inline void report(const std::string& step, bool correct, Bytes needed) {
  const mirrored::Context& context = mirrored::Context::global();
  const auto [toDevice, toHost, betweenDevices] = context.stats();
  context.resetStats();
  std::printf("%s: %zu bytes to devices, %zu to the host, %zu between devices\n", step.c_str(),
              std::size_t{toDevice.bytes}, std::size_t{toHost.bytes},
              std::size_t{betweenDevices.bytes});
  if (!correct) throw std::runtime_error(step + " gave a wrong result");
  if (toDevice.bytes > needed.toDevice || toHost.bytes > needed.toHost ||
      betweenDevices.bytes > 0) {
    throw std::runtime_error(step + " needs only " + std::to_string(needed.toDevice) +
                             " bytes to devices and " + std::to_string(needed.toHost) +
                             " to the host");
  }
}

inline int skipWithoutGpu() {
  std::fputs("skipped: no GPU was found, or MIRRORED_DEVICES does not select one\n", stderr);
  return kSkipped;
}

/// Whether `MIRRORED_DEVICES` asks for a GPU on a machine that has none.
inline bool lacksGpu() {
  try {
    static_cast<void>(mirrored::Context::global());
    return false;
  } catch (const mirrored::DeviceError&) {
    if (mirrored::Context("auto").isCuda()) throw;
    return true;
  }
}

enum class Needs : bool { anyDevice, gpu };

/// Runs a sample, and returns its exit code.
template <std::invocable Sample>
int runChecked(Needs needs, Sample sample) {
  try {
    if (lacksGpu()) return skipWithoutGpu();
    if (needs == Needs::gpu && !mirrored::Context::global().isCuda()) return skipWithoutGpu();
    sample();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

}  // namespace samples
