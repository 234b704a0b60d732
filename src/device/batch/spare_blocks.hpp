#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "device/backend.hpp"
#include "device/quietly.hpp"

namespace mirrored::detail {

/// Memory that was freed during a launch batch, and that held commands may still use. The same work
/// lane can use it again at once, which also keeps the addresses of a loop's temporaries the same.
class SpareBlocks {
 public:
  void add(Backend& device, std::byte* memory, std::size_t bytes) {
    blocks_.push_back({&device, memory, bytes});
    bytes_ += bytes;
  }

  /// The last block of this size that the device freed, or null.
  std::byte* take(const Backend& device, std::size_t bytes) {
    const auto found = std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const Block& block) {
      return block.device == &device && block.bytes == bytes;
    });
    if (found == blocks_.rend()) return nullptr;
    std::byte* const memory = found->memory;
    blocks_.erase(std::prev(found.base()));
    bytes_ -= bytes;
    return memory;
  }

  [[nodiscard]] bool areTooMany() const { return blocks_.size() > kMost || bytes_ > kMostBytes; }

  /// Frees them all. No command may be held.
  void freeAll() noexcept {
    for (const Block& block : std::exchange(blocks_, {}))
      quietly([&] { block.device->deallocate(block.memory, block.bytes); });
    bytes_ = 0;
  }

 private:
  static constexpr std::size_t kMost = 128;
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;

  struct Block {
    Backend* device;
    std::byte* memory;
    std::size_t bytes;
  };

  std::vector<Block> blocks_;
  std::size_t bytes_ = 0;
};

}  // namespace mirrored::detail
