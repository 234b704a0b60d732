#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <std::unsigned_integral T>
using Zeroed = std::unique_ptr<T[], Free>;

/// Zeros whose pages, if they are many, are not touched. Throws `OutOfMemory`.
void* allocateZeroed(std::size_t count, std::size_t bytesEach);

template <std::unsigned_integral T>
Zeroed<T> allocateZeroed(std::size_t count) {
  return Zeroed<T>(static_cast<T*>(allocateZeroed(count, sizeof(T))));
}

/// The blocks that lie wholly in `range`, in a container of `size`.
inline Range blocksWithin(Range range, std::size_t size, int shift) {
  const std::size_t length = std::size_t{1} << shift;
  const std::size_t first = ceilDiv(range.begin, length);
  const std::size_t last = range.end == size ? ceilDiv(size, length) : range.end >> shift;
  return first < last ? Range{first, last} : Range{};
}

inline Range blocksTouching(Range range, int shift) {
  return range.empty() ? Range{} : Range{range.begin >> shift, ((range.end - 1) >> shift) + 1};
}

/// A byte for each block, which the inline fast path reads without the lock. It is only a cache:
/// clearing a flag is always safe.
class BlockFlags {
 public:
  /// Clear flags for `capacity` elements and the one past them. Throws `OutOfMemory`.
  BlockFlags(std::size_t capacity, int shift)
      : flags_(allocateZeroed<std::uint8_t>((capacity >> shift) + 1)), shift_(shift) {}

  [[nodiscard]] std::uint8_t* data() const { return flags_.get(); }

  /// Sets the blocks that lie wholly in `range`, in a container of `size`.
  void set(Range range, std::size_t size);
  /// Clears every block that `range` touches.
  void clear(Range range);

 private:
  Zeroed<std::uint8_t> flags_;
  int shift_;
  Range maybeSet_;  // in blocks
};

}  // namespace mirrored::detail
