#pragma once

#include "runtime/resident/resident.hpp"

namespace mirrored::detail {

/// What a `DeviceMemory` that is not empty owns.
class Buffer final : public Resident {
 public:
  Buffer(const Context& context, int device) : Resident(context, device, "DeviceMemory") {}
  ~Buffer() { deallocate(std::move(block_)); }

  /// Called once. Apart from the constructor, so that the destructor frees what a failure leaves.
  void allocate(std::size_t size, std::size_t paddedSize) {
    size_ = size;
    Resident::allocate(paddedSize, "DeviceMemory", [&](Lane lane) {
      block_ = DeviceBlock::tryMake(device.backend, paddedSize, lane);
      return block_ != nullptr;
    });
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t paddedSize() const { return block_->bytes(); }
  [[nodiscard]] std::byte* data() const { return block_->data(); }

 private:
  std::size_t size_ = 0;
  std::shared_ptr<DeviceBlock> block_;
};

}  // namespace mirrored::detail
