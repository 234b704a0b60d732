#pragma once

#include <memory>

#include "runtime/transfer.hpp"

namespace mirrored::detail {

class Mirror;

/// Device memory for a range of a mirror's elements.
class Allocation final : public Evictable {
 public:
  /// Null if the device is full or at its limit. If it is `exported`, other processes can map it.
  static std::shared_ptr<Allocation> tryMake(Mirror& owner, Device& device, Range range, Lane lane,
                                             bool exported);
  Allocation(Mirror& owner, Device& device, Range range, std::unique_ptr<DeviceBlock> block);

  const Range range;
  int regrowths = 0;    ///< How many smaller allocations in a row this one has replaced.
  bool viewed = false;  ///< Whether the user may have kept a pointer into it.

  /// The address of the element that has this index in the whole array.
  [[nodiscard]] std::byte* at(std::size_t index) const {
    return first_ + (index - range.begin) * elementSize_;
  }
  PendingUses& uses() { return block_->uses(); }
  /// The allocation as one end of a transfer.
  Endpoint endpoint();
  /// Gives it to another mirror of the same element size, which eviction will then ask.
  void passTo(Mirror& owner) { owner_ = &owner; }
  void evict() override;

 private:
  Mirror* owner_;
  std::unique_ptr<DeviceBlock> block_;
  std::size_t elementSize_;
  std::byte* first_;
};

/// Keeps an allocation from being evicted or freed, and makes it the most recently used.
class Hold {
 public:
  Hold() = default;
  explicit Hold(std::shared_ptr<Allocation> allocation) { reset(std::move(allocation)); }
  Hold(Hold&&) noexcept = default;
  Hold& operator=(Hold other) noexcept {
    allocation_.swap(other.allocation_);
    return *this;
  }
  ~Hold() {
    if (allocation_) allocation_->release();
  }

  /// Holds another allocation instead, or none.
  void reset(std::shared_ptr<Allocation> allocation = nullptr) {
    if (allocation) allocation->hold();
    if (allocation_) allocation_->release();
    allocation_ = std::move(allocation);
  }

  explicit operator bool() const { return allocation_ != nullptr; }
  Allocation& operator*() const { return *allocation_; }
  Allocation* operator->() const { return allocation_.get(); }

 private:
  std::shared_ptr<Allocation> allocation_;
};

}  // namespace mirrored::detail
