#include "runtime/mirror/block_writes.hpp"

#include <atomic>

#include "coherence/range_list.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kBitsPerWord = BlockWrites::kBitsPerWord;
constexpr std::size_t kMarksPerWord = 8;
constexpr auto kRelaxed = std::memory_order_relaxed;

// Only the lock's holder changes bits, so a load and a store will do.
void assignBits(std::uint64_t* words, Range bits, bool value) {
  while (!bits.empty()) {
    const std::size_t offset = bits.begin % kBitsPerWord;
    const std::size_t count = std::min(bits.size(), kBitsPerWord - offset);
    const std::uint64_t mask = ~std::uint64_t{0} >> (kBitsPerWord - count) << offset;
    const std::atomic_ref word(words[bits.begin / kBitsPerWord]);
    const std::uint64_t old = word.load(kRelaxed);
    word.store(value ? old | mask : old & ~mask, std::memory_order_release);
    bits.begin += count;
  }
}

}  // namespace

std::size_t BlockWrites::wordsFor(std::size_t blocks) {
  return ceilDiv(blocks, kBitsPerWord) + ceilDiv(blocks, kMarksPerWord);
}

template <std::invocable<Range> Visit>
void BlockWrites::forEachActive(Range range, Visit visit) const {
  active_.forEach(blocksTouching(range, shift_), [&](Range blocks, bool active) {
    if (active) visit(blocks);
  });
}

template <std::invocable<std::size_t, std::uint64_t> Visit>
void BlockWrites::forEachWord(Range range, std::size_t stride, Visit visit) const {
  forEachActive(range, [&, words = markWords()](Range blocks) {
    const std::size_t end = ceilDiv(blocks.end, kMarksPerWord);
    for (std::size_t k = blocks.begin / kMarksPerWord; k < end; k += stride) {
      visit(k * kMarksPerWord, std::atomic_ref(words[k]).load(kRelaxed));
    }
  });
}

void BlockWrites::allow(Range range, std::size_t size) {
  const Range blocks = blocksWithin(range, size, shift_);
  if (blocks.empty()) return;
  active_.assign({blocks.begin / kGroup * kGroup, std::min(blocks_, roundUp(blocks.end, kGroup))},
                 true);
  assignBits(allowed(), blocks, true);
}

void BlockWrites::forbid(Range range) {
  forEachActive(range, [&](Range blocks) { assignBits(allowed(), blocks, false); });
}

bool BlockWrites::anyAllowed(Range range) const {
  bool any = false;
  forEachActive(range, [&](Range blocks) {
    for (std::size_t block = blocks.begin; block < blocks.end; ++block)
      any = any || (allowed()[block / kBitsPerWord] >> (block % kBitsPerWord) & 1U) != 0;
  });
  return any;
}

std::vector<Range> BlockWrites::collect(Range range) {
  static_assert(std::endian::native == std::endian::little);
  std::vector<Range> written;
  const Range wanted = blocksTouching(range, shift_);
  forEachWord(range, 1, [&](std::size_t first, std::uint64_t word) {
    for (; word != 0; word &= word - 1) {
      const std::size_t block = first + static_cast<std::size_t>(std::countr_zero(word)) / 8;
      if (!wanted.contains({block, block + 1})) continue;
      std::atomic_ref(marks()[block]).store(0, kRelaxed);
      appendRange(written, {block << shift_, (block + 1) << shift_});
    }
  });
  retireGroups(range);
  return written;
}

std::size_t BlockWrites::estimateMarked(Range range) const {
  std::size_t count = 0;
  constexpr std::size_t kStride = 61;
  forEachWord(range, kStride, [&](std::size_t, std::uint64_t word) {
    count += static_cast<std::size_t>(std::popcount(word));
  });
  return std::min(range.size(), count * kStride << shift_);
}

// Another thread may be about to mark a block that reaches outside `range`.
void BlockWrites::retireGroups(Range range) {
  const Range inside = blocksWithin(range, kEverything.end, shift_);
  std::vector<Range> idle;
  forEachActive(range, [&](Range blocks) {
    for (std::size_t first = roundUp(blocks.begin, kGroup); first < blocks.end; first += kGroup) {
      const Range group{first, std::min(blocks_, first + kGroup)};
      if (inside.contains(group) &&
          std::all_of(allowed() + group.begin / kBitsPerWord,
                      allowed() + ceilDiv(group.end, kBitsPerWord), std::logical_not<>())) {
        appendRange(idle, group);
      }
    }
  });
  for (const Range groups : idle) active_.assign(groups, false);
}

}  // namespace mirrored::detail
