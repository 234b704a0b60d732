#pragma once

#include <algorithm>
#include <list>

#include "coherence/holders.hpp"
#include "device/device_block.hpp"
#include "mirrored/runtime/job.hpp"

namespace mirrored::detail {

class Allocation;

/// A device of a context: what containers hold on it, its limit, and room for kernels' notes.
class Device final : public Gpu {
 public:
  Device(Backend& backend, Memory index);

  Backend& backend;
  const Memory index;
  Holders peers;  ///< The devices that it can copy from directly.
  std::size_t limit = SIZE_MAX;

  [[nodiscard]] std::size_t allocatedBytes() const { return allocatedBytes_; }
  /// The most that containers could hold here if nothing were in use.
  [[nodiscard]] std::size_t ceiling() const { return std::min(limit, backend.totalBytes()); }
  /// An estimate of what could be allocated after evicting all that can be.
  [[nodiscard]] std::size_t obtainableBytes() const;

  /// Makes an allocation the last to be evicted.
  void noteUse(std::list<Allocation*>::iterator place) {
    byLastUse_.splice(byLastUse_.end(), byLastUse_, place);
  }
  /// Evicts the least recently used allocation that is not held; false if there is none.
  bool evictOne();
  void evictDownTo(std::size_t bytes);

  /// Working memory, outside the limit. Evicts to make room, or throws `OutOfMemory`.
  std::unique_ptr<DeviceBlock> allocateTemporary(std::size_t bytes);

  /// Host memory of `kMaxAccumulatorBytes` that a kernel can write. Give it back for reuse.
  std::shared_ptr<std::byte> takeMailbox();
  void returnMailbox(std::shared_ptr<std::byte> mailbox);

  [[nodiscard]] CUstream_st* stream() const override { return backend.nativeStream(); }
  std::byte* scratch(std::size_t bytes) override;
  [[nodiscard]] unsigned* counter() const override;

  /// Frees the working memory, before the streams are drained for the last time.
  void close();

 private:
  friend class Allocation;

  std::list<Allocation*> byLastUse_;  // least recent first
  std::size_t allocatedBytes_ = 0;
  std::unique_ptr<DeviceBlock> counter_;
  std::unique_ptr<DeviceBlock> scratch_;
  std::vector<std::shared_ptr<std::byte>> mailboxes_;
};

}  // namespace mirrored::detail
