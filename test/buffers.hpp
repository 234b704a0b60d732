#pragma once

#include <mirrored/containers/device_buffer.hpp>

#include "support.hpp"

using mirrored::DeviceBuffer;
using mirrored::DeviceMemory;
using mirrored::MemoryManager;
using mirrored::Offset;
using mirrored::OutOfMemory;

/// Downloads a buffer or a texture.
template <class OnDevice>
std::vector<typename OnDevice::value_type> contentsOf(const OnDevice& source) {
  std::vector<typename OnDevice::value_type> values(source.size());
  source.copyToHost(values);
  return values;
}
