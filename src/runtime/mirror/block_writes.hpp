#pragma once

#include <atomic>
#include <cstdlib>
#include <vector>

#include "coherence/range_map.hpp"
#include "runtime/mirror/block_flags.hpp"

namespace mirrored::detail {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

/// The memory of an array's `BlockWrites`, followed by that of its `BlockFlags`.
using BlockTables = std::unique_ptr<std::uint64_t[], Free>;

/// Lets `v[i] = x` change a block without the lock. A bit for each block allows that, and is set
/// for many blocks at once. The write leaves a mark, which is collected when a device needs the
/// block. A mark allows nothing, so one that is set while its bit is being cleared does no harm.
class BlockWrites {
 public:
  /// The blocks that are best allowed together. Marks are looked for in such groups.
  static constexpr std::size_t kGroup = 4096;
  static constexpr std::size_t kBitsPerWord = 64;

  BlockWrites() = default;
  /// For `blocks` blocks of 2^`shift` elements, in the first `wordsFor(blocks)` zeros of `tables`.
  BlockWrites(BlockTables tables, std::size_t blocks, int shift)
      : words_(std::move(tables)), blocks_(blocks), shift_(shift) {}
  static std::size_t wordsFor(std::size_t blocks);

  /// What follows its own words in the tables.
  [[nodiscard]] void* rest() const { return allowed() + wordsFor(blocks_); }

  /// Marks a block, if it is allowed. It needs no lock. A mark that is set is left alone, so that
  /// threads can share its cache line.
  [[nodiscard]] bool tryMark(std::size_t block) const {
    const std::atomic_ref word(allowed()[block / kBitsPerWord]);
    if ((word.load(std::memory_order_acquire) >> (block % kBitsPerWord) & 1U) == 0) return false;
    const std::atomic_ref mark(marks()[block]);
    if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
    return true;
  }
  /// The same for an element's block, unless it is the fourth of that. A loop soon meets such an
  /// element, and can then be spared the marks.
  [[nodiscard]] bool tryMarkScattered(std::size_t index) const {
    const std::size_t block = index >> shift_;
    return index != (block << shift_) + 3 && tryMark(block);
  }

  /// Whether no block is allowed or marked.
  [[nodiscard]] bool idle() const { return active_.runCount() == 1; }

  /// Allows the blocks that lie wholly in `range`, in a container of `size`.
  void allow(Range range, std::size_t size);
  /// Forbids every block that `range` touches.
  void forbid(Range range);
  /// Whether a block that `range` touches is allowed.
  [[nodiscard]] bool anyAllowed(Range range) const;

  /// Clears the marks of the blocks that `range` touches, and returns the elements of those that
  /// had one.
  std::vector<Range> collect(Range range);
  /// About how many elements that would be, from a sample.
  [[nodiscard]] std::size_t estimateMarked(Range range) const;

 private:
  [[nodiscard]] std::uint64_t* allowed() const { return words_.get(); }
  [[nodiscard]] std::uint8_t* marks() const { return reinterpret_cast<std::uint8_t*>(markWords()); }
  /// The marks, a byte for each block, which are searched a word at a time.
  [[nodiscard]] std::uint64_t* markWords() const {
    return allowed() + ceilDiv(blocks_, kBitsPerWord);
  }
  template <std::invocable<Range> Visit>
  void forEachActive(Range range, Visit visit) const;
  /// Visits every `stride`-th word of marks around `range`, each with its first block.
  template <std::invocable<std::size_t, std::uint64_t> Visit>
  void forEachWord(Range range, std::size_t stride, Visit visit) const;
  void retireGroups(Range range);

  BlockTables words_;  // the bits, then the marks
  std::size_t blocks_ = 0;
  [[no_unique_address]] RangeMap<bool>
      active_;  // in blocks: the groups that may have a bit or a mark
  int shift_ = 0;
};

}  // namespace mirrored::detail
