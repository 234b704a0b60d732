#include "device/emulated/emulated_heap.hpp"

#include "device/error_codes.hpp"
#include "device/memory_name.hpp"

namespace mirrored::detail {

std::shared_ptr<EmulatedHeap::Block> EmulatedHeap::add(const std::byte* memory, std::size_t bytes,
                                                       Memory owner) {
  auto block = std::make_shared<Block>();
  block->bytes = bytes;
  block->owner = owner;
  const std::scoped_lock lock(mutex_);
  return blocks_[memory] = block;
}

void EmulatedHeap::remove(const std::byte* memory) {
  const std::scoped_lock lock(mutex_);
  blocks_.extract(memory).mapped()->usable = false;
}

std::size_t EmulatedHeap::blockCount() const {
  const std::scoped_lock lock(mutex_);
  return blocks_.size();
}

std::pair<std::shared_ptr<EmulatedHeap::Block>, std::size_t> EmulatedHeap::find(
    const std::byte* address) const {
  const std::scoped_lock lock(mutex_);
  const auto next = blocks_.upper_bound(address);
  if (next == blocks_.begin()) return {};
  const auto& [start, block] = *std::prev(next);
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  return {offset < block->bytes ? block : nullptr, offset};
}

void EmulatedHeap::collect(const std::byte* address, std::size_t bytes, Memory owner,
                           Blocks& blocks) const {
  const auto [block, offset] = find(address);
  if (!block) return;
  if (block->owner != owner) {
    throw deviceError(ErrorCode::invalidValue, "emulation", "memory of ", nameOf(block->owner),
                      " is used as if it were on ", nameOf(owner));
  }
  if (bytes > block->bytes - offset) {
    throw deviceError(ErrorCode::invalidValue, "emulation", bytes, " bytes from offset ", offset,
                      " overrun an allocation of ", block->bytes, " on ", nameOf(owner));
  }
  blocks.push_back(block);
}

}  // namespace mirrored::detail
