#pragma once

#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/storage.hpp"

// The untyped side of `HostView` and `DeviceView`.

namespace mirrored::detail {

struct OpenView;

/// The first element of an open view, and what to close.
struct OpenedView {
  std::byte* data = nullptr;
  const OpenView* view = nullptr;  ///< Null if it has no elements.
};

/// Blocks until the host may make the access.
OpenedView openHostView(Storage& storage, Range range, Access access);
/// Orders `stream` so that work queued on it until `closeView` may make the access.
OpenedView openDeviceView(Storage& storage, Range range, Access access, int device,
                          StreamRef stream);
void closeView(Storage& storage, const OpenView* view) noexcept;

}  // namespace mirrored::detail
