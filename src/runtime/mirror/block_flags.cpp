#include "runtime/mirror/block_flags.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

namespace mirrored::detail {
namespace {

template <std::regular Value>
void store(Value& place, Value value) {
  std::atomic_ref(place).store(value, std::memory_order_release);
}

void lower(std::size_t& limit, std::size_t value) {
  if (value < limit) store(limit, value);
}

}  // namespace

void BlockFlags::setReadable(Storage& storage, Range range) {
  const Range blocks = blocksWithin(range, storage.size, blockShift(storage.elementSize));
  for (BlockState& flag : std::span(storage.blocks + blocks.begin, blocks.size())) {
    if (flag == BlockState::unknown) store(flag, BlockState::readable);
  }
  noteSet(storage, blocks);
}

void BlockFlags::setChanged(Storage& storage, std::size_t block) {
  changed_.assign({block, block + 1}, true);
  store(storage.blocks[block], BlockState::changed);
  noteSet(storage, {block, block + 1});
  const int shift = blockShift(storage.elementSize);
  if (block == storage.writeLimit >> shift)
    store(storage.writeLimit, changed_.runAt(block).first.end << shift);
}

void BlockFlags::noteSet(Storage& storage, Range blocks) {
  static_assert(BlockState::unknown == BlockState{});
  maybeSet_ = maybeSet_.hull(blocks);
  const int shift = blockShift(storage.elementSize);
  const std::size_t firstUnknown = storage.readLimit >> shift;
  if (!blocks.contains({firstUnknown, firstUnknown + 1})) return;
  const std::size_t more = strnlen(reinterpret_cast<const char*>(storage.blocks + blocks.end),
                                   maybeSet_.end - blocks.end);
  store(storage.readLimit, (blocks.end + more) << shift);
}

void BlockFlags::revoke(Storage& storage, Range range, Access access) {
  const int shift = blockShift(storage.elementSize);
  const Range blocks = maybeSet_.intersect(blocksTouching(range, shift));
  if (blocks.empty()) return;
  lower(storage.writeLimit, blocks.begin << shift);
  changed_.forEach(blocks, [&](Range run, bool changed) {
    for (; changed && !run.empty(); ++run.begin)
      store(storage.blocks[run.begin], BlockState::readable);
  });
  changed_.assign(blocks, false);
  if (!writes(access)) return;
  lower(storage.readLimit, blocks.begin << shift);
  clear(storage.blocks, blocks);
}

bool BlockFlags::anySet(const Storage& storage, Range range) const {
  const Range blocks = maybeSet_.intersect(blocksTouching(range, blockShift(storage.elementSize)));
  return range.begin < storage.readLimit ||
         (!blocks.empty() && std::any_of(
                                 storage.blocks + blocks.begin, storage.blocks + blocks.end,
                                 [](BlockState flag) { return flag != BlockState::unknown; }));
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
