#include "runtime/mirror/block_flags.hpp"

#include <algorithm>
#include <atomic>
#include <span>

namespace mirrored::detail {
namespace {

void store(BlockState& flag, BlockState value) {
  std::atomic_ref(flag).store(value, std::memory_order_release);
}

}  // namespace

void BlockFlags::setReadable(Storage& storage, Range range) {
  const Range blocks = blocksWithin(range, storage.size, blockShift(storage.elementSize));
  for (BlockState& flag : std::span(storage.blocks + blocks.begin, blocks.size())) {
    if (flag == BlockState::unknown) store(flag, BlockState::readable);
  }
  maybeSet_ = maybeSet_.hull(blocks);
}

void BlockFlags::setChanged(Storage& storage, std::size_t block) {
  changed_.assign({block, block + 1}, true);
  maybeSet_ = maybeSet_.hull({block, block + 1});
  store(storage.blocks[block], BlockState::changed);
}

bool BlockFlags::areAllChanged(const Storage& storage) const {
  const auto [blocks, changed] = changed_.runAt(0);
  return changed &&
         blocks.contains(blocksTouching({0, storage.size}, blockShift(storage.elementSize)));
}

void BlockFlags::revoke(Storage& storage, Range range, Access access) {
  const Range blocks = maybeSet_.intersect(blocksTouching(range, blockShift(storage.elementSize)));
  if (blocks.empty()) return;
  changed_.forEach(blocks, [&](Range run, bool changed) {
    for (; changed && !run.empty(); ++run.begin)
      store(storage.blocks[run.begin], BlockState::readable);
  });
  changed_.assign(blocks, false);
  if (writes(access)) clear(storage.blocks, blocks);
}

bool BlockFlags::anySet(const Storage& storage, Range range) const {
  const Range blocks = maybeSet_.intersect(blocksTouching(range, blockShift(storage.elementSize)));
  return !blocks.empty() &&
         std::any_of(storage.blocks + blocks.begin, storage.blocks + blocks.end,
                     [](BlockState flag) { return flag != BlockState::unknown; });
}

void BlockFlags::clear(BlockState* flags, Range blocks) {
  // Other threads may be using the rest of the two outer blocks, but nothing between them.
  store(flags[blocks.begin], BlockState::unknown);
  store(flags[blocks.end - 1], BlockState::unknown);
  if (blocks.size() > 2)
    std::fill_n(flags + blocks.begin + 1, blocks.size() - 2, BlockState::unknown);

  if (blocks.begin == maybeSet_.begin) {
    maybeSet_.begin = blocks.end;
  } else if (blocks.end == maybeSet_.end) {
    maybeSet_.end = blocks.begin;
  }
}

}  // namespace mirrored::detail
