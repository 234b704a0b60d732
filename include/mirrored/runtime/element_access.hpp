#pragma once

#include "mirrored/runtime/storage.hpp"

// The host's access to single elements and through raw pointers.

namespace mirrored::detail {

inline BlockState stateOf(const Storage& storage, std::size_t block) {
  return std::atomic_ref(storage.blocks[block]).load(std::memory_order_acquire);
}

inline bool isWritable(const Storage& storage, std::size_t block) {
  const std::atomic_ref word(storage.writable[block / 64]);
  return (word.load(std::memory_order_acquire) >> (block % 64) & 1U) != 0;
}

/// A mark that is set is left alone, so that threads can share its cache line.
inline void markWritten(const Storage& storage, std::size_t block) {
  const std::atomic_ref mark(storage.written[block]);
  if (mark.load(std::memory_order_relaxed) == 0) [[unlikely]] {
    mark.store(1, std::memory_order_relaxed);
  }
}

inline void noteReference(Storage& storage) {
  if (!storage.wasReferenced.load(std::memory_order_relaxed)) [[unlikely]] {
    storage.wasReferenced.store(true, std::memory_order_relaxed);
  }
}

/// Readies one element on the host, which may block. Reading the one past the end returns false.
[[gnu::cold]] bool touchElement(Storage& storage, std::size_t index, Access access);

/// Readies a range for raw pointers, which may block, and returns the epoch in which that holds.
std::uint64_t grantPointers(Storage& storage, Range range, Access access);

}  // namespace mirrored::detail
