#pragma once

#include <mirrored/containers/device_buffer.hpp>

#include "support.hpp"

using mirrored::DeviceBuffer;
using mirrored::DeviceMemory;
using mirrored::MemoryManager;
using mirrored::Offset;
using mirrored::OutOfMemory;

template <class T>
std::vector<T> contentsOf(const DeviceBuffer<T>& buffer) {
  std::vector<T> values(buffer.size());
  buffer.copyToHost(values);
  return values;
}
