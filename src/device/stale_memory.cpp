#include "device/stale_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

// The loops are over volatile bytes, or they would become library calls, which are checked.
namespace mirrored::detail {
namespace {

/// Ordered by how bad an access would be.
enum class Shadow : std::uint8_t { open, stale, forbidden };

[[gnu::no_sanitize_address]] Shadow shadowOf(const std::byte* memory, std::size_t bytes) {
  constexpr std::uint8_t kWhollyPoisoned = 0x80;
  constexpr std::uint8_t kPoisonedOnRequest = 0xF7;
  if (bytes == 0) return Shadow::open;
  std::size_t scale = 0;
  std::size_t offset = 0;
  __asan_get_shadow_mapping(&scale, &offset);
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  Shadow found = Shadow::open;
  for (std::uintptr_t k = address >> scale; k <= (address + bytes - 1) >> scale; ++k) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const std::uint8_t mark = *reinterpret_cast<const volatile std::uint8_t*>(k + offset);
    if (mark >= kWhollyPoisoned && mark != kPoisonedOnRequest) return Shadow::forbidden;
    if (mark != 0) found = Shadow::stale;
  }
  return found;
}

bool mayChangePoison(const std::byte* memory, std::size_t bytes) {
  return poisonsStaleMemory() && shadowOf(memory, bytes) != Shadow::forbidden;
}

bool isMerelyStale(const std::byte* a, const std::byte* b, std::size_t bytes) {
  return poisonsStaleMemory() && std::max(shadowOf(a, bytes), shadowOf(b, bytes)) == Shadow::stale;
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

void poisonMemory(const std::byte* memory, std::size_t bytes) {
  if (mayChangePoison(memory, bytes)) __asan_poison_memory_region(memory, bytes);
}

void unpoisonMemory(const std::byte* memory, std::size_t bytes) {
  if (mayChangePoison(memory, bytes)) __asan_unpoison_memory_region(memory, bytes);
}

void copyStale(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (isMerelyStale(to, from, bytes)) return copyUnchecked(to, from, bytes);
  std::memcpy(to, from, bytes);
}

bool equalStale(const std::byte* a, const std::byte* b, std::size_t bytes) {
  if (isMerelyStale(a, b, bytes)) return equalUnchecked(a, b, bytes);
  return std::memcmp(a, b, bytes) == 0;
}

}  // namespace mirrored::detail
