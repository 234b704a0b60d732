#pragma once

#include "mirrored/runtime/storage.hpp"

// Insertions and erasures in the middle of an array. The indices have been checked, and the counts
// of the first two are not zero. Those move the later elements within each memory that has them,
// and throw as the changes in resizing.hpp do.

namespace mirrored::detail {

/// Inserts `count` elements before `index`, from host memory that is not the array's own.
void insertElements(Storage& storage, std::size_t index, const void* values, std::size_t count);
void eraseElements(Storage& storage, Range range);

/// For `erase`, which has been granted a writable pointer: moves what follows `gap` to its start.
void shiftDownOnHost(Storage& storage, Range gap);
/// For `insert`, likewise: moves the elements from `middle` on to before that at `first`.
void rotateOnHost(Storage& storage, std::size_t first, std::size_t middle);

}  // namespace mirrored::detail
