#pragma once

#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/storage.hpp"

// The untyped side of `HostView` and `DeviceView`.

namespace mirrored::detail {

/// The first element of an open view, and the number by which to close it.
struct OpenedView {
  std::byte* data = nullptr;
  std::uint64_t id = 0;
};

/// Blocks until the host may make the access.
OpenedView openHostView(Storage& storage, Range range, Access access);
/// Orders `stream` so that work queued on it until `closeView` may make the access.
OpenedView openDeviceView(Storage& storage, Range range, Access access, int device,
                          StreamRef stream);
void closeView(Storage& storage, std::uint64_t id) noexcept;

}  // namespace mirrored::detail
