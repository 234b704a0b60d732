#pragma once

#include <algorithm>
#include <list>
#include <map>

#include "coherence/holders.hpp"
#include "device/device_block.hpp"
#include "mirrored/runtime/job.hpp"
#include "runtime/evictable.hpp"

namespace mirrored::detail {

/// A device of a context: what containers hold on it, its limit, and room for kernels' notes.
class Device final : public Gpu {
 public:
  Device(Backend& backend, Memory index) : backend(backend), index(index) {}

  /// Allocates the working memory of a GPU's kernels. Called once, when its links are made.
  void open();

  Backend& backend;
  const Memory index;
  Stream& work = backend.stream(Lane::work);
  Holders peers;  ///< The devices that it can copy from directly.
  std::size_t limit = SIZE_MAX;
  bool hasHadHome = false;  ///< Whether a span has been made over the user's memory here.
  /// The buffers whose raw pointers the user holds. Each keeps the context alive.
  std::map<void*, std::shared_ptr<void>> released;
  /// By the address of the array, until that is destroyed, or has room for more than a chunk.
  std::map<const void*, Evicted> evicted;
  /// Replaced allocators. Kept here, none is destroyed under the lock along with its last block.
  std::vector<std::shared_ptr<Allocator>> retiredAllocators;
  /// The end of the buffer and texture work on the lasting stream, for the next kernel to wait for.
  Fence residentWork;

  [[nodiscard]] std::size_t allocatedBytes() const { return allocatedBytes_; }
  /// The most that containers could hold here if nothing were in use.
  [[nodiscard]] std::size_t ceiling() const { return std::min(limit, totalBytes_); }
  /// An estimate of what could be allocated without evicting.
  [[nodiscard]] std::size_t freeBytes() const {
    return std::min(limit - std::min(limit, allocatedBytes_), backend.freeBytes());
  }
  /// An estimate of what could be allocated after evicting all that can be.
  [[nodiscard]] std::size_t obtainableBytes() const;
  [[nodiscard]] bool limitAllows(std::size_t bytes) const {
    return bytes <= limit - std::min(limit, allocatedBytes_);
  }
  [[noreturn]] void throwNoRoom(std::size_t bytes, const char* operation) const;

  /// Evicts until `tryAllocate` succeeds within the limit, and counts `bytes` as never evictable.
  /// Throws `OutOfMemory`.
  void claim(std::size_t bytes, const std::function<bool()>& tryAllocate, const char* operation);
  void unclaim(std::size_t bytes);

  /// The moment of the latest use of an allocation.
  [[nodiscard]] Moment now() const { return now_; }
  /// Has the allocations that were last used after `after`, and no later than `upTo`, evicted
  /// before all others that have been used since `since`.
  void evictSooner(Moment after, Moment upTo, Moment since);

  /// Evicts the allocations that are not held, least recently used first, until `isDone()`, which
  /// is usually an attempt to allocate. Returns false if there are none left before that, or if the
  /// next has been used since `keptSince`.
  template <std::predicate Test>
  bool evictUntil(const Test& isDone, Moment keptSince = UINT64_MAX) {
    while (!isDone()) {
      const auto victim = std::ranges::find_if(byLastUse_, &Evictable::mayBeEvicted);
      if (victim == byLastUse_.end() || (*victim)->lastUse() >= keptSince) return false;
      (*victim)->evict();
    }
    return true;
  }
  /// Evicts until at most `bytes` are allocated, or only what is held.
  void evictDownTo(std::size_t bytes) {
    evictUntil([&] { return allocatedBytes_ <= bytes; });
  }

  /// After a failed flush, forgets the copies that never arrived, so that they are made again.
  void dropLostCopies() {
    for (Evictable* const allocation : byLastUse_) allocation->dropLostCopies();
  }

  /// Waits for all the work on the device, the user's too. Returns false if some may still be
  /// running. It needs no lock.
  bool waitUntilIdle() noexcept;

  /// Keeps memory that work may still be using from being freed, and so reused, until `close`.
  void keepBusyMemory(std::shared_ptr<void> memory) { busyMemory_.push_back(std::move(memory)); }

  /// Orders the work lane after `residentWork`.
  void followResidentWork() {
    if (!residentWork.isSet()) return;
    work.waitFor(residentWork);
    residentWork = {};
  }

  /// Working memory, outside the limit. Evicts to make room, or throws `OutOfMemory`.
  std::unique_ptr<DeviceBlock> allocateTemporary(std::size_t bytes);

  [[nodiscard]] std::uint64_t contextId() const override { return backend.contextId(); }
  void launch(const KernelCall& call) const override { backend.submit({call}); }
  void zero(void* memory, std::size_t bytes) const override;
  [[nodiscard]] CUstream_st* stream() const override;
  std::byte* scratch(std::size_t bytes) override;
  [[nodiscard]] std::byte* zeroed() const override { return zeroed_->data(); }

  /// Frees the working memory, before the streams are drained for the last time.
  void close();

 private:
  friend class Evictable;
  friend class Mailbox;

  const std::size_t totalBytes_ = backend.totalBytes();
  std::list<Evictable*> byLastUse_;  // least recent first, but for `evictSooner`
  Moment now_ = 0;
  std::size_t allocatedBytes_ = 0;
  std::size_t claimedBytes_ = 0;  // part of the allocated ones
  std::unique_ptr<DeviceBlock> zeroed_;
  std::unique_ptr<DeviceBlock> scratch_;
  std::vector<std::shared_ptr<std::byte>> mailboxes_;
  std::vector<std::shared_ptr<void>> busyMemory_;
};

}  // namespace mirrored::detail
