#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "coherence/range_map.hpp"
#include "mirrored/runtime/storage.hpp"

namespace mirrored::detail {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
  requires std::is_scalar_v<T>
using Zeroed = std::unique_ptr<T[], Free>;

/// Zeros whose pages, if they are many, are not touched. Throws `OutOfMemory`.
void* allocateZeroed(std::size_t count, std::size_t bytesEach);

template <class T>
  requires std::is_scalar_v<T>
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

/// A `BlockState` for each block, which the inline fast path reads without the lock. It is only a
/// cache: clearing a flag is always safe.
class BlockFlags {
 public:
  BlockFlags() = default;
  /// Clear flags for `capacity` elements and the one past them. Throws `OutOfMemory`.
  BlockFlags(std::size_t capacity, int shift)
      : flags_(allocateZeroed<BlockState>((capacity >> shift) + 1)), shift_(shift) {}

  [[nodiscard]] BlockState* data() const { return flags_.get(); }

  /// Makes the blocks that lie wholly in `range` readable at least, in a container of `size`.
  void setReadable(Range range, std::size_t size);
  void setChanged(std::size_t block);
  /// Takes from every block that `range` touches what conflicts with an access from elsewhere.
  void revoke(Range range, Access access);
  /// Whether a block that `range` touches has a flag.
  [[nodiscard]] bool anySet(Range range) const;

 private:
  void clear(Range blocks);

  Zeroed<BlockState> flags_;
  int shift_ = 0;
  Range maybeSet_;          // in blocks
  RangeMap<bool> changed_;  // in blocks
};

}  // namespace mirrored::detail
