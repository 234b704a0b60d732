#pragma once

#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/storage.hpp"

// The untyped side of the members of `Coherent` that have the same names, which say what they do.

namespace mirrored::detail {

void copyHostToDevice(Storage& storage, Range range, int device);
void copyDeviceToHost(Storage& storage, Range range);
[[nodiscard]] bool hostValid(Storage& storage, Range range);
[[nodiscard]] bool deviceChanged(Storage& storage, Range range, int device);
void releaseDevice(Storage& storage, Range range, int device);
void markHostChanged(Storage& storage, Range range);
void markDeviceChanged(Storage& storage, Range range, int device, StreamRef stream);

}  // namespace mirrored::detail
