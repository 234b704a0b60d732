#include "runtime/mirror/mirror.hpp"

// The members of `Device` that look into its allocations.

namespace mirrored::detail {

std::size_t Device::obtainableBytes() const {
  std::size_t held = claimedBytes_;
  for (const Allocation* allocation : byLastUse_) {
    if (allocation->held()) held += allocation->bytes();
  }
  const std::size_t underLimit = limit - std::min(limit, held);
  const std::size_t evictable = allocatedBytes_ - held;
  return std::min(underLimit, std::min(backend.freeBytes(), SIZE_MAX - evictable) + evictable);
}

bool Device::evictOne() {
  const auto victim = std::ranges::find_if_not(byLastUse_, &Allocation::held);
  if (victim == byLastUse_.end()) return false;
  (*victim)->owner.evict(**victim);
  return true;
}

}  // namespace mirrored::detail
