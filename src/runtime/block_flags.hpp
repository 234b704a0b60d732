#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// A byte for each block, which the inline fast path reads without the lock. It is only a cache:
/// clearing a flag is always safe.
class BlockFlags {
 public:
  /// Clear flags for `capacity` elements and the one past them. Throws `OutOfMemory`.
  BlockFlags(std::size_t capacity, int shift);

  [[nodiscard]] std::uint8_t* data() const { return flags_.get(); }

  /// Sets the blocks that lie wholly in `range`, in a container of `size`.
  void set(Range range, std::size_t size);
  /// Clears every block that `range` touches.
  void clear(Range range);

 private:
  struct Free {
    void operator()(std::uint8_t* flags) const { std::free(flags); }
  };

  std::unique_ptr<std::uint8_t[], Free> flags_;
  int shift_;
  Range maybeSet_;  // in blocks
};

}  // namespace mirrored::detail
