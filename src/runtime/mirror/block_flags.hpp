#pragma once

#include "coherence/range_map.hpp"
#include "mirrored/runtime/storage.hpp"

namespace mirrored::detail {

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

/// Keeps the `BlockState` of each block of a `Storage`, which the inline fast paths read without
/// the lock. They are only a cache: clearing a flag is always safe.
class BlockFlags {
 public:
  /// Makes the blocks that lie wholly in `range` readable at least.
  void setReadable(Storage& storage, Range range);
  void setChanged(Storage& storage, std::size_t block);
  [[nodiscard]] bool areAllChanged(const Storage& storage) const;
  /// Takes from every block that `range` touches what conflicts with an access from elsewhere.
  void revoke(Storage& storage, Range range, Access access);
  /// Whether a block that `range` touches has a flag.
  [[nodiscard]] bool anySet(const Storage& storage, Range range) const;

 private:
  void clear(BlockState* flags, Range blocks);

  Range maybeSet_;          // in blocks
  RangeMap<bool> changed_;  // in blocks
};

}  // namespace mirrored::detail
