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

void* allocateZeroed(std::size_t count, std::size_t bytesEach) {
  if (void* const memory = std::calloc(count, bytesEach)) return memory;
  throw OutOfMemory(
      message("allocate", "no room for ", count * bytesEach, " bytes of flags on the host"));
}

void BlockFlags::set(Range range, std::size_t size) {
  const Range blocks = blocksWithin(range, size, shift_);
  for (std::size_t block = blocks.begin; block < blocks.end; ++block) store(flags_[block], 1);
  maybeSet_ = maybeSet_.hull(blocks);
}

void BlockFlags::clear(Range range) {
  const Range blocks = maybeSet_.intersect(blocksTouching(range, shift_));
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
