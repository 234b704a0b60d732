#include "device/stale_memory.hpp"

#include <cstring>

// The loops are over volatile bytes, or they would become library calls, which are checked.
namespace mirrored::detail {
namespace {

bool isPoisoned(const std::byte* memory, std::size_t bytes) {
  return poisonsStaleMemory() &&
         __asan_region_is_poisoned(const_cast<std::byte*>(memory), bytes) != nullptr;
}

[[gnu::no_sanitize_address]] void copyUnchecked(volatile std::byte* to,
                                                const volatile std::byte* from, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) to[i] = from[i];
}

[[gnu::no_sanitize_address]] bool equalUnchecked(const volatile std::byte* a,
                                                 const volatile std::byte* b, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

}  // namespace

void copyStale(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (isPoisoned(to, bytes) || isPoisoned(from, bytes)) return copyUnchecked(to, from, bytes);
  std::memcpy(to, from, bytes);
}

bool equalStale(const std::byte* a, const std::byte* b, std::size_t bytes) {
  if (isPoisoned(a, bytes) || isPoisoned(b, bytes)) return equalUnchecked(a, b, bytes);
  return std::memcmp(a, b, bytes) == 0;
}

}  // namespace mirrored::detail
