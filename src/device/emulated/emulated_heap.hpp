#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "coherence/holders.hpp"

namespace mirrored::detail {

/// Knows which emulated device each address belongs to. Thread-safe.
class EmulatedHeap {
 public:
  struct Block {
    std::size_t bytes = 0;
    Memory owner = kHost;
    std::atomic<bool> usable = false;  ///< From the turn of its allocation to that of its free.
  };
  using Blocks = std::vector<std::shared_ptr<Block>>;

  std::shared_ptr<Block> add(const std::byte* memory, std::size_t bytes, Memory owner);
  void remove(const std::byte* memory);
  [[nodiscard]] std::size_t blockCount() const;
  /// The block that holds `address`, or null, and how far into it that lies.
  [[nodiscard]] std::pair<std::shared_ptr<Block>, std::size_t> find(const std::byte* address) const;

  /// Appends the block that has `bytes` at `address`. Throws `DeviceError` if they overrun it, or
  /// if it is not `owner`'s. An address in no block passes: it may be from the user's allocator.
  void collect(const std::byte* address, std::size_t bytes, Memory owner, Blocks& blocks) const;

 private:
  mutable std::mutex mutex_;
  std::map<const std::byte*, std::shared_ptr<Block>> blocks_;
};

}  // namespace mirrored::detail
