#include "mirrored/runtime/arguments.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {

void throwBadIndex(const char* operation, std::size_t index, std::size_t size) {
  throw std::out_of_range(message(operation, "index ", index, " is not below the size ", size));
}

void throwBadRange(const char* operation, std::size_t first, std::size_t count, std::size_t size) {
  throw std::out_of_range(
      message(operation, count, " elements from index ", first, " exceed the size ", size));
}

void checkSize(const char* operation, const char* what, std::size_t size, std::size_t needed) {
  if (size != needed) refuse(operation, what, " has ", size, " elements, not ", needed);
}

void checkSameBytes(const char* operation, std::size_t source, std::size_t target) {
  if (source != target) refuse(operation, "the source has ", source, " bytes, the target ", target);
}

void checkPointer(const char* operation, const void* pointer, std::size_t bytes) {
  if (pointer == nullptr && bytes != 0) refuse(operation, "a null pointer to ", bytes, " bytes");
}

void checkDeviceIndex(const char* operation, int device, int deviceCount) {
  if (device < 0 || device >= deviceCount) {
    refuse(operation, "there is no device ", device, " in a context of ", deviceCount);
  }
}

std::size_t checkedBytes(const char* operation, std::size_t count, std::size_t unitBytes) {
  if (count > SIZE_MAX / unitBytes) {
    throw std::length_error(message(operation, count, " times ", unitBytes, " bytes overflow"));
  }
  return count * unitBytes;
}

}  // namespace mirrored::detail
