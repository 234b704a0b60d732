#pragma once

#include <cstddef>

// Host memory whose values are stale is poisoned for AddressSanitizer. The program need only be
// linked with that: the library's own build may know nothing of it.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, std::size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t bytes);
[[gnu::weak]] void __asan_get_shadow_mapping(std::size_t* scale, std::size_t* offset);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace mirrored::detail {

inline bool poisonsStaleMemory() { return __asan_poison_memory_region != nullptr; }

/// These leave alone a range that is off limits for another reason, such as having been freed.
void poisonMemory(const std::byte* memory, std::size_t bytes);
void unpoisonMemory(const std::byte* memory, std::size_t bytes);

/// A `memcpy` whose ends may have become stale since it was queued.
void copyStale(std::byte* to, const std::byte* from, std::size_t bytes);
/// Whether two runs of bytes, which may be stale, are equal.
bool equalStale(const std::byte* a, const std::byte* b, std::size_t bytes);

}  // namespace mirrored::detail
