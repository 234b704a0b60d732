#pragma once

#include <cstddef>

// Checks of users' arguments. `operation` names the caller in the error.

namespace mirrored::detail {

[[noreturn]] void throwBadIndex(const char* operation, std::size_t index, std::size_t size);
[[noreturn]] void throwBadRange(const char* operation, std::size_t first, std::size_t count,
                                std::size_t size);

/// Throws `std::out_of_range` unless `index` is below `size`.
inline void checkIndex(const char* operation, std::size_t index, std::size_t size) {
  if (index >= size) throwBadIndex(operation, index, size);
}

/// Throws `std::out_of_range` unless `count` elements from `first` lie within `size`.
inline void checkRange(const char* operation, std::size_t first, std::size_t count,
                       std::size_t size) {
  if (first > size || count > size - first) throwBadRange(operation, first, count, size);
}

/// Throws `std::invalid_argument` unless `what` has the number of elements that is needed.
void checkSize(const char* operation, const char* what, std::size_t size, std::size_t needed);

/// Throws `std::invalid_argument` unless a copy's source has as many bytes as its target.
void checkSameBytes(const char* operation, std::size_t source, std::size_t target);

/// Throws `std::invalid_argument` if there are bytes and `pointer` is null.
void checkPointer(const char* operation, const void* pointer, std::size_t bytes);

/// Throws `std::invalid_argument` unless `device` is one of a context's `deviceCount`.
void checkDeviceIndex(const char* operation, int device, int deviceCount);

/// The bytes in `count` units. Throws `std::length_error` if they are no `std::size_t`.
std::size_t checkedBytes(const char* operation, std::size_t count, std::size_t unitBytes);

}  // namespace mirrored::detail
