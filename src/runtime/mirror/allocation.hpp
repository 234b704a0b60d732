#pragma once

#include <memory>
#include <utility>

#include "runtime/mirror/turns.hpp"
#include "runtime/transfer.hpp"

namespace mirrored::detail {

class AllocationRef;
class Mirror;

/// Device memory for a range of a mirror's elements.
class Allocation final : public Evictable {
 public:
  /// Null if the device is full or at its limit. If it is `exported`, other processes can map it.
  static AllocationRef tryMake(Mirror& owner, Device& device, Range range, Lane lane,
                               bool exported);
  /// Ignores the limit, and evicts only if the device is full. Throws `OutOfMemory`.
  static AllocationRef makeBeyondLimit(Mirror& owner, Device& device, Range range);
  /// A home: the user's own memory for all the elements, with which they work on `stream`. It is
  /// always held, and does not count against the limit.
  static AllocationRef makeHome(Mirror& owner, Device& device, std::span<std::byte> memory,
                                StreamRef stream);
  Allocation(Mirror& owner, Device& device, Range range, std::unique_ptr<DeviceBlock> block,
             std::unique_ptr<Turns> turns = nullptr);

  const Range range;
  int regrowths = 0;    ///< How many smaller allocations in a row this one has replaced.
  bool viewed = false;  ///< Whether the user may have kept a pointer into it.

  /// The address of the element that has this index in the whole array.
  [[nodiscard]] std::byte* at(std::size_t index) const {
    return first_ + (index - range.begin) * elementSize_;
  }
  /// For ordering and recording new work. For a home, this begins the library's turn.
  PendingUses& uses() {
    if (turns_) [[unlikely]]
      turns_->take(*this);
    return recordedUses();
  }
  /// The same without the work that the user has queued since the last turn.
  PendingUses& recordedUses() { return block_->uses(); }
  /// The allocation as one end of a transfer.
  Endpoint endpoint();
  /// Gives it to another mirror of the same element size, which eviction will then ask.
  void passTo(Mirror& owner) { owner_ = &owner; }
  [[nodiscard]] bool mayBeEvicted() override;
  void dropLostCopies() override;
  void evict() override;

 private:
  friend class AllocationRef;

  [[gnu::noinline]] void destroy();

  int references_ = 0;
  Mirror* owner_;
  std::unique_ptr<DeviceBlock> block_;
  std::unique_ptr<Turns> turns_;  // null unless it is a home
  std::size_t elementSize_;
  std::byte* first_;
};

/// Shares the ownership of an allocation. The context's lock guards the count, which a
/// `std::shared_ptr` would change atomically for each operand of each call.
class AllocationRef {
 public:
  AllocationRef() = default;
  /// `allocation` is null, or comes from `new`.
  explicit AllocationRef(Allocation* allocation) : allocation_(allocation) {
    if (allocation != nullptr) ++allocation->references_;
  }
  AllocationRef(const AllocationRef& other) : AllocationRef(other.allocation_) {}
  AllocationRef(AllocationRef&& other) noexcept
      : allocation_(std::exchange(other.allocation_, nullptr)) {}
  AllocationRef& operator=(AllocationRef other) noexcept {
    std::swap(allocation_, other.allocation_);
    return *this;
  }
  ~AllocationRef() {
    if (allocation_ != nullptr && --allocation_->references_ == 0) allocation_->destroy();
  }

  [[nodiscard]] Allocation* get() const { return allocation_; }
  explicit operator bool() const { return allocation_ != nullptr; }
  Allocation& operator*() const { return *allocation_; }
  Allocation* operator->() const { return allocation_; }
  friend bool operator==(const AllocationRef&, const AllocationRef&) = default;

 private:
  Allocation* allocation_ = nullptr;
};

/// Keeps an allocation from being evicted or freed, and makes it the most recently used.
class Hold {
 public:
  Hold() = default;
  explicit Hold(Allocation* allocation) : allocation_(allocation) {
    if (allocation != nullptr) allocation->hold();
  }
  Hold(Hold&&) noexcept = default;
  Hold& operator=(Hold other) noexcept {
    std::swap(allocation_, other.allocation_);
    return *this;
  }
  ~Hold() {
    if (allocation_) allocation_->release();
  }

  /// Holds another allocation instead, or none.
  void reset(Allocation* allocation = nullptr) { *this = Hold(allocation); }

  explicit operator bool() const { return static_cast<bool>(allocation_); }
  Allocation& operator*() const { return *allocation_; }
  Allocation* operator->() const { return allocation_.get(); }

 private:
  AllocationRef allocation_;
};

}  // namespace mirrored::detail
