#pragma once

#include "mirrored/device/errors.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {

/// The `cudaError_t`s of the failures that the library finds itself.
enum class ErrorCode : std::uint16_t {
  invalidValue = 1,
  memoryAllocation = 2,
  noDevice = 100,
  illegalAddress = 700,
  launchOutOfResources = 701,
  peerAccessNotEnabled = 705,
  launchFailure = 719,
  unknown = 999,
};

template <Printable... Parts>
DeviceError deviceError(ErrorCode code, const char* operation, const Parts&... why) {
  return {message(operation, why...), static_cast<int>(code)};
}

/// Throws what an `OutOfMemory`, which promises that nothing has changed, becomes once something
/// has.
[[noreturn]] inline void throwPartlyWritten(const char* operation, const OutOfMemory& error) {
  throw deviceError(ErrorCode::memoryAllocation, operation,
                    "memory ran out with the output partly written (", error.what(), ')');
}

/// Throws for a call that relied on work which a launch batch then failed to issue.
[[noreturn]] inline void throwLostWork(const char* operation) {
  throw deviceError(ErrorCode::unknown, operation,
                    "work that a LaunchBatch held could not be issued");
}

}  // namespace mirrored::detail
