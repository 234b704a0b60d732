#pragma once

#include "mirrored/skeletons/cpu/grid_map.hpp"
#include "mirrored/skeletons/cpu/reduce.hpp"
#include "mirrored/skeletons/operators.hpp"

// A reduction of windows or boxes maps a block of leaves at a time to the stack, and so takes the
// edges as a map does.

namespace mirrored::detail::cpu {

/// Receives the results for one block of a part.
template <Trivial Acc>
struct BlockSink : Sink<Acc> {
  std::size_t first;  ///< The index of the first, within the part.

  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_FN Acc* addressOf(const Site<Rank>& site) const {
    return this->data + (site.index - first);
  }
};

/// Leaves that are made a block at a time.
template <Trivial Acc>
struct BlockwiseLeaves {
  /// The most leaves that `reduceBlock` takes.
  static constexpr std::size_t kBlock =
      std::clamp<std::size_t>(std::bit_floor(16384 / sizeof(Acc)), 1, 4096);

  CallbackRef<Range, Acc*> make;  ///< Writes the leaves of a subtree.

  /// The value of a subtree.
  template <class Op>
  [[nodiscard, gnu::noinline]] Acc reduceBlock(const Op& op, Range subtree) const {
    Slot<Acc> values[kBlock];
    make(subtree, &values[0].value);
    const auto leaf = [&values](std::size_t k) -> Acc { return values[k].value; };
    return Reducer<Acc, Op, decltype(leaf)>(op, leaf).serial({0, subtree.size()});
  }
};

/// Reduces what `source` gives by position. The part need not have whole rows.
template <Trivial Acc, Trivial Out, class Op, Source S>
  requires(kSiteRank<S> != 0)
void reduce(const Launch& launch, const Finish<Acc, Out>& finish, const Op& op, const Identity& f,
            const S& source) {
  using Leaves = BlockwiseLeaves<Acc>;
  using Block = Sinks<BlockSink<Acc>>;
  const auto walk =
      walkOver(std::min(launch.items.size(), Leaves::kBlock), source.space, Block(), source);
  const auto make = [&, first = launch.items.begin](Range subtree, Acc* values) {
    const Range block{subtree.begin - first, subtree.end - first};
    gridChunk(block, walk, source.space, f, Block{{{values}, block.begin}}, source);
  };
  reduceLeaves(launch, finish, op, Leaves{CallbackRef<Range, Acc*>(&make)});
}

}  // namespace mirrored::detail::cpu
