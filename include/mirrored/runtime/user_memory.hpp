#pragma once

#include "mirrored/runtime/storage.hpp"

// The untyped side of `MirroredSpan`.

namespace mirrored::detail {

/// Storage over the user's host memory. It must not be resized, and is handed back when it goes.
std::shared_ptr<Storage> storageOver(const void* memory, std::size_t count, const Context& context,
                                     std::size_t elementSize);

/// Blocks until the user's memory is current, and no copy uses it. A failure is printed to stderr.
void handBack(Storage& storage) noexcept;

}  // namespace mirrored::detail
