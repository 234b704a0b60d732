#pragma once

#include <memory>

#include "runtime/device.hpp"

namespace mirrored::detail {

class Mirror;

/// Device memory for a range of a mirror's elements.
class Allocation final : public Evictable {
 public:
  /// Null if the device is full or at its limit.
  static std::shared_ptr<Allocation> tryMake(Mirror& owner, Device& device, Range range, Lane lane);
  Allocation(Mirror& owner, Device& device, Range range, std::unique_ptr<DeviceBlock> block);

  Mirror& owner;
  const Range range;
  int regrowths = 0;    ///< How many smaller allocations in a row this one has replaced.
  bool viewed = false;  ///< Whether the user may have kept a pointer into it.

  [[nodiscard]] std::byte* at(std::size_t index) const;
  PendingUses& uses() { return block_->uses(); }
  void evict() override;

 private:
  std::unique_ptr<DeviceBlock> block_;
};

/// Counts as a use of an allocation, and keeps it from being evicted or freed.
class Hold {
 public:
  Hold() = default;
  explicit Hold(std::shared_ptr<Allocation> allocation);
  Hold(Hold&&) noexcept = default;
  Hold& operator=(Hold other) noexcept {
    allocation_.swap(other.allocation_);
    return *this;
  }
  ~Hold();

  explicit operator bool() const { return allocation_ != nullptr; }
  Allocation* operator->() const { return allocation_.get(); }

 private:
  std::shared_ptr<Allocation> allocation_;
};

}  // namespace mirrored::detail
