#pragma once

#include <bit>
#include <concepts>
#include <cstddef>

#include "mirrored/coherence/range.hpp"

// Reductions and scans combine values along one binary tree, whose nodes are the aligned
// power-of-two spans of indices, cut off at the end of the input. A device hands over the largest
// whole subtrees of its part, so the order of combination never depends on the split.

namespace mirrored::detail {

/// The lowest set bit.
constexpr std::size_t lowestBit(std::size_t value) { return value & (~value + 1); }

/// The largest subtree at the start of `rest`, which is not empty, in a tree of `total` leaves.
constexpr Range firstSubtree(Range rest, std::size_t total) {
  std::size_t span = rest.begin == 0 ? std::size_t{1} << 62 : lowestBit(rest.begin);
  if (rest.end == total && span >= rest.size()) return rest;
  while (span > rest.size()) span /= 2;
  return {rest.begin, rest.begin + span};
}

/// Calls `visit(subtree, ordinal)` for the subtrees that `items` falls into.
template <std::invocable<Range, std::size_t> Visit>
void forEachSubtree(Range items, std::size_t total, const Visit& visit) {
  for (std::size_t ordinal = 0; !items.empty(); ++ordinal) {
    const Range subtree = firstSubtree(items, total);
    visit(subtree, ordinal);
    items.begin = subtree.end;
  }
}

/// How many subtrees `items` falls into.
constexpr std::size_t subtreeCount(Range items, std::size_t total) {
  std::size_t count = 0;
  for (; !items.empty(); ++count) items.begin = firstSubtree(items, total).end;
  return count;
}

/// The most subtrees that can wait to be combined in a tree of `total` leaves.
constexpr std::size_t treeDepth(std::size_t total) { return std::bit_width(total) + 1; }

/// The same if the first leaves are left out: the most subtrees that any range falls into.
constexpr std::size_t mostSubtrees(std::size_t total) { return 2 * treeDepth(total); }

}  // namespace mirrored::detail
