#pragma once

#include "mirrored/runtime/storage.hpp"

// The host's access to single elements and through raw pointers.

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define MIRRORED_DETAIL_SANITIZES_THREADS
#endif
#endif

namespace mirrored::detail {

/// Reads what the holder of the lock publishes for the fast paths. On x86 every load acquires, and
/// an atomic one would only keep the compiler from moving it out of a loop.
template <std::regular T>
T published(T& value) {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && \
    !defined(MIRRORED_DETAIL_SANITIZES_THREADS)
  return value;
#else
  return std::atomic_ref(value).load(std::memory_order_acquire);
#endif
}

inline void noteReference(Storage& storage) {
  if (!storage.wasReferenced.load(std::memory_order_relaxed)) [[unlikely]] {
    storage.wasReferenced.store(true, std::memory_order_relaxed);
  }
}

/// Readies one element on the host, which may block, and returns its address. Reading the one past
/// the end gives that of a zero number. Null means that `throwElementError` must be called next.
///
/// It fills a cache and changes no value, so it is declared pure, which lets a loop over `v[i]` use
/// SIMD. Its caller may therefore see each member of the `Storage` as it was before. That is safe
/// because this only ever adds leave, and because each leave is the address to use, in one word.
template <Access Wanted>
[[gnu::pure, gnu::noinline]] void* touchElement(Storage& storage, std::size_t index) noexcept;
/// Throws what made this thread's last `touchElement` fail.
[[noreturn, gnu::cold]] void throwElementError();

/// Readies a range for raw pointers, which may block, and returns the epoch in which that holds.
std::uint64_t grantPointers(Storage& storage, Range range, Access access);

}  // namespace mirrored::detail
