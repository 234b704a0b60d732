#pragma once

#include "device/backend.hpp"
#include "device/pending_uses.hpp"

namespace mirrored::detail {

/// Owns device memory, and frees it in stream order after all the work recorded in `uses()`.
class DeviceBlock {
 public:
  /// Allocates for use on `lane`. Throws `OutOfMemory`.
  DeviceBlock(Backend& backend, std::size_t bytes, Lane lane = Lane::work);
  /// Takes over what `backend.allocate(bytes, lane)` returned.
  DeviceBlock(Backend& backend, std::byte* memory, std::size_t bytes, Lane lane);
  DeviceBlock(const DeviceBlock&) = delete;
  DeviceBlock& operator=(const DeviceBlock&) = delete;
  ~DeviceBlock();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  PendingUses& uses() { return uses_; }

 private:
  Backend& backend_;
  std::byte* data_;
  std::size_t bytes_;
  PendingUses uses_;
};

}  // namespace mirrored::detail
