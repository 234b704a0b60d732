#pragma once

#include <optional>

#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/storage.hpp"

// The untyped side of `MirroredSpan`.

namespace mirrored::detail {

/// Storage over the user's host memory. It must not be resized, and is handed back when it goes.
std::shared_ptr<Storage> storageOver(const void* memory, std::size_t count, const Context& context,
                                     std::size_t elementSize);

/// Memory of the user's on a device, and the stream on which they work with it.
struct UsersDeviceMemory {
  const void* data;
  std::size_t count;
  std::size_t elementSize;
  std::size_t alignment;
  int device;
  StreamRef stream;
};

/// As `storageOver`, for device memory. Throws `std::invalid_argument` if it cannot be used.
std::shared_ptr<Storage> storageOverDevice(const UsersDeviceMemory& memory, const Context& context);

/// Throws `std::invalid_argument` unless the user's memory is on `device`, or for none on the host.
void checkOwnerIsOn(Storage& storage, std::optional<int> device, const char* operation);

/// Makes the user's memory current. For host memory it blocks until no copy uses that; for device
/// memory it orders their stream after the copies. A failure is printed to stderr.
void handBack(Storage& storage) noexcept;

}  // namespace mirrored::detail
