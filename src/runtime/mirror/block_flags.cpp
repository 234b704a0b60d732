#include "runtime/mirror/block_flags.hpp"

#include <algorithm>
#include <atomic>

#include "device/host_memory.hpp"

namespace mirrored::detail {
namespace {

void store(BlockState& flag, BlockState value) {
  std::atomic_ref(flag).store(value, std::memory_order_release);
}

}  // namespace

void* allocateZeroed(std::size_t count, std::size_t bytesEach) {
  if (void* const memory = std::calloc(count, bytesEach)) return memory;
  throwNoHostRoom(count * bytesEach);
}

void BlockFlags::setReadable(Range range, std::size_t size) {
  const Range blocks = blocksWithin(range, size, shift_);
  for (std::size_t block = blocks.begin; block < blocks.end; ++block) {
    if (flags_[block] == BlockState::unknown) store(flags_[block], BlockState::readable);
  }
  maybeSet_ = maybeSet_.hull(blocks);
}

void BlockFlags::setChanged(std::size_t block) {
  changed_.assign({block, block + 1}, true);
  maybeSet_ = maybeSet_.hull({block, block + 1});
  store(flags_[block], BlockState::changed);
}

void BlockFlags::revoke(Range range, Access access) {
  const Range blocks = blocksTouching(range, shift_);
  if (changed_.runCount() > 1) {
    changed_.forEach(blocks, [&](Range run, bool changed) {
      for (; changed && !run.empty(); ++run.begin) store(flags_[run.begin], BlockState::readable);
    });
    changed_.assign(blocks, false);
  }
  if (writes(access)) clear(maybeSet_.intersect(blocks));
}

bool BlockFlags::anySet(Range range) const {
  const Range blocks = maybeSet_.intersect(blocksTouching(range, shift_));
  return !blocks.empty() &&
         std::any_of(data() + blocks.begin, data() + blocks.end,
                     [](BlockState flag) { return flag != BlockState::unknown; });
}

void BlockFlags::clear(Range blocks) {
  if (blocks.empty()) return;
  // Other threads may be using the rest of the two outer blocks, but nothing between them.
  store(flags_[blocks.begin], BlockState::unknown);
  store(flags_[blocks.end - 1], BlockState::unknown);
  if (blocks.size() > 2)
    std::fill_n(data() + blocks.begin + 1, blocks.size() - 2, BlockState::unknown);

  if (blocks.begin == maybeSet_.begin) {
    maybeSet_.begin = blocks.end;
  } else if (blocks.end == maybeSet_.end) {
    maybeSet_.end = blocks.begin;
  }
}

}  // namespace mirrored::detail
