#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace mirrored {

/// Host or device memory ran out, or the context's limit was reached. Contents are unchanged.
class OutOfMemory : public std::bad_alloc {
 public:
  /// Makes the error from its message.
  explicit OutOfMemory(const std::string& message) : message_(message) {}

  /// The operation, the bytes that it needed, and where.
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // unlike a string, it is copied without throwing
};

/// A CUDA call or an earlier kernel failed, or CUDA was asked for and is not there.
class DeviceError : public std::runtime_error {
 public:
  /// Makes the error from its message and a `cudaError_t`.
  DeviceError(const std::string& message, int code) : std::runtime_error(message), code_(code) {}

  /// The `cudaError_t`.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// Under `MIRRORED_VERIFY=1`, a skeleton's result on a device differs from the host's by more than
/// rounding. The output holds what the device gave.
class WrongResult : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// An access clashes with an open view or an unfinished `update`, or a kept pointer was written out
/// of turn.
class AccessConflict : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace mirrored
