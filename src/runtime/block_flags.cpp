#include "runtime/block_flags.hpp"

#include <algorithm>
#include <atomic>

#include "device/message.hpp"
#include "mirrored/device/errors.hpp"

namespace mirrored::detail {
namespace {

void store(std::uint8_t& flag, std::uint8_t value) {
  std::atomic_ref(flag).store(value, std::memory_order_release);
}

}  // namespace

// calloc leaves the pages of a large array untouched.
BlockFlags::BlockFlags(std::size_t capacity, int shift)
    : flags_(static_cast<std::uint8_t*>(std::calloc((capacity >> shift) + 1, 1))), shift_(shift) {
  if (!flags_) {
    throw OutOfMemory(message("allocate", "no room on the host to track ", capacity, " elements"));
  }
}

void BlockFlags::set(Range range, std::size_t size) {
  const std::size_t length = std::size_t{1} << shift_;
  const std::size_t first = ceilDiv(range.begin, length);
  const std::size_t last = range.end == size ? ceilDiv(size, length) : range.end / length;
  if (first >= last) return;
  for (std::size_t block = first; block < last; ++block) store(flags_[block], 1);
  maybeSet_ = maybeSet_.hull({first, last});
}

void BlockFlags::clear(Range range) {
  if (range.empty()) return;
  const Range blocks =
      maybeSet_.intersect({range.begin >> shift_, ((range.end - 1) >> shift_) + 1});
  if (blocks.empty()) return;
  // Other threads may be using the rest of the two outer blocks, but nothing between them.
  store(flags_[blocks.begin], 0);
  store(flags_[blocks.end - 1], 0);
  if (blocks.size() > 2) std::fill_n(data() + blocks.begin + 1, blocks.size() - 2, 0);

  if (blocks.begin == maybeSet_.begin) {
    maybeSet_.begin = blocks.end;
  } else if (blocks.end == maybeSet_.end) {
    maybeSet_.end = blocks.begin;
  }
}

}  // namespace mirrored::detail
