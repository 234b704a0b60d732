#include "mirrored/runtime/arena.hpp"

#include <memory>

namespace mirrored::detail {

/// It is listed before the object that lies in it, and so is destroyed after that.
struct Arena::HeapBlock final : Owned {
  explicit HeapBlock(std::size_t bytes) : memory(new std::byte[bytes]) {}
  void destroy() noexcept override { delete this; }

  std::unique_ptr<std::byte[]> memory;
};

void* Arena::allocateOnHeap(std::size_t bytes) { return own(new HeapBlock(bytes)).memory.get(); }

void Arena::destroyAll() noexcept {
  while (last_ != nullptr) std::exchange(last_, last_->earlier)->destroy();
}

}  // namespace mirrored::detail
