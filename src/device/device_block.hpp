#pragma once

#include "device/memory_manager.hpp"
#include "device/pending_uses.hpp"

namespace mirrored::detail {

/// Owns device memory, and frees it in stream order after all the work recorded in `uses()`.
class DeviceBlock {
 public:
  /// Allocates for use on `lane`. Throws `OutOfMemory`.
  DeviceBlock(MemoryManager& manager, std::size_t bytes, Lane lane = Lane::work);
  /// Takes over what `manager.allocate(bytes, lane)` returned.
  DeviceBlock(MemoryManager& manager, std::byte* memory, std::size_t bytes, Lane lane);
  DeviceBlock(const DeviceBlock&) = delete;
  DeviceBlock& operator=(const DeviceBlock&) = delete;
  ~DeviceBlock();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  PendingUses& uses() { return uses_; }

 private:
  MemoryManager& manager_;
  std::byte* data_;
  std::size_t bytes_;
  PendingUses uses_;
};

}  // namespace mirrored::detail
