#pragma once

#include "device/backend.hpp"
#include "device/pending_uses.hpp"

namespace mirrored::detail {

/// Owns device memory, from the user's allocator if the device has one. It is freed in stream
/// order, after all the work recorded in `uses()`.
class DeviceBlock {
 public:
  /// Allocates for use on `lane`, and if `exported` by other processes. Null if the device is full.
  static std::unique_ptr<DeviceBlock> tryMake(Backend& backend, std::size_t bytes, Lane lane,
                                              bool exported = false);
  /// A block over memory of the user's, which it does not free.
  static std::unique_ptr<DeviceBlock> over(Backend& backend, std::span<std::byte> memory);
  DeviceBlock(const DeviceBlock&) = delete;
  DeviceBlock& operator=(const DeviceBlock&) = delete;
  ~DeviceBlock();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  PendingUses& uses() { return uses_; }

 private:
  DeviceBlock(Backend& backend, std::size_t bytes, std::shared_ptr<Allocator> allocator)
      : backend_(backend), allocator_(std::move(allocator)), bytes_(bytes) {}

  bool tryAllocate(Lane lane);
  void returnToDevice();
  void returnToAllocator();

  Backend& backend_;
  std::shared_ptr<Allocator> allocator_;  // null for the backend's own memory
  std::byte* data_ = nullptr;
  std::size_t bytes_;
  bool isUsers_ = false;
  PendingUses uses_;
};

}  // namespace mirrored::detail
