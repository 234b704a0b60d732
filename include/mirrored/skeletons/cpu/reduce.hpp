#pragma once

#include <vector>

#include "mirrored/skeletons/cpu/basics.hpp"
#include "mirrored/skeletons/sources.hpp"
#include "mirrored/skeletons/tree.hpp"

namespace mirrored::detail::cpu {

/// The length of the left subtree of a tree over `count` leaves, which are at least two.
inline std::size_t leftLength(std::size_t count) { return std::bit_floor(count - 1); }

/// The tree over leaves that are made on demand. `Leaf` and `Op` are a user's own, unsealed, or
/// else `Leaf` reduces a block of leaves at a time.
template <Trivial Acc, class Op, class Leaf>
class Reducer {
 public:
  Reducer(const Op& op, const Leaf& leaf) : op_(op), leaf_(leaf) {}

  /// The value of a subtree, on this thread.
  [[nodiscard]] Acc serial(Range subtree) const {
    if constexpr (requires { Leaf::kBlock; }) {
      if (subtree.size() <= Leaf::kBlock) return leaf_.reduceBlock(op_, subtree);
    } else {
      if (subtree.size() == kTile) return tile<kTile>(subtree.begin);
      if (subtree.size() == kSmallTile) return tile<kSmallTile>(subtree.begin);
      if (subtree.size() == 1) return seal(leaf_(subtree.begin));
    }
    const std::size_t middle = subtree.begin + leftLength(subtree.size());
    const Acc left = serial({subtree.begin, middle});  // first, so that memory is read forwards
    return Sealed<Acc, Op>{op_}(left, serial({middle, subtree.end}));
  }

  /// The values of a subtree's chunks, on all threads.
  [[nodiscard]] std::vector<Slot<Acc>> chunks(Range subtree) const {
    std::vector<Slot<Acc>> values(ceilDiv(subtree.size(), chunkLength(subtree.size())));
    forEachChunk(subtree.size(), [&](std::size_t k, Range chunk) {
      values[k] = serial({subtree.begin + chunk.begin, subtree.begin + chunk.end});
    });
    return values;
  }

  /// The value of a subtree, on all threads.
  [[nodiscard]] Acc parallel(Range subtree) const {
    if (subtree.size() <= chunkLength(subtree.size())) return serial(subtree);
    std::vector<Slot<Acc>> values = chunks(subtree);
    const TreeStack<Acc> stack{values.data()};  // it never grows past the values that it has read
    for (std::size_t k = 0; k < values.size(); ++k) {
      stack.push(Sealed<Acc, Op>{op_}, {k, k + 1}, values.size(), values[k]);
    }
    return stack.root();
  }

 private:
  static constexpr std::size_t kSmallTile = 16;
  static constexpr std::size_t kTile =
      std::clamp(std::bit_floor(16384 / sizeof(Acc)), kSmallTile, std::size_t{1024});

  // Each level of the tree is a SIMD loop, and is sealed by passing through memory. The lowest
  // levels stay in registers if they need no seal.
  template <std::size_t Length>
  [[nodiscard]] Acc tile(std::size_t first) const {
    constexpr std::size_t kGroup = kMayFuse<Acc> ? 1 : 4;
    Slot<Acc> nodes[2 * Length / kGroup];
    fill<Length / kGroup, kGroup>(nodes, leaf_, first);
    return climb<Length / kGroup / 2>(nodes);
  }

  // The leaves are a copy, and `level` is restricted, so that the compiler knows that no store
  // changes what they read.
  template <std::size_t Count, std::size_t Width>
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  void fill(Slot<Acc>* __restrict level, const Leaf leaf, std::size_t first) const {
    for (std::size_t i = 0; i < Count; ++i) {
      new (&level[i].value) Acc(group<Width>(leaf, first + i * Width));
    }
  }

  template <std::size_t Width>
  [[nodiscard]] MIRRORED_DETAIL_INLINE Acc group(const Leaf& leaf, std::size_t first) const {
    if constexpr (Width == 1) {
      return leaf(first);
    } else {
      return static_cast<Acc>(
          op_(group<Width / 2>(leaf, first), group<Width / 2>(leaf, first + Width / 2)));
    }
  }

  template <std::size_t Width>
  MIRRORED_DETAIL_INLINE Acc climb(Slot<Acc>* below) const {
    asm volatile("" : : "r"(below) : "memory");
    if constexpr (Width == 0) {
      return below->value;
    } else {
      Slot<Acc>* const level = below + 2 * Width;
      for (std::size_t i = 0; i < Width; ++i) {
        new (&level[i].value)
            Acc(static_cast<Acc>(op_(below[2 * i].value, below[2 * i + 1].value)));
      }
      return climb<Width / 2>(level);
    }
  }

  const Op& op_;
  const Leaf& leaf_;
};

/// Reduces a part: to the result if it is everything, or else to the values of its subtrees.
template <Trivial Acc, Trivial Out, class Op, std::copy_constructible Leaf>
void reduceLeaves(const Launch& launch, const Finish<Acc, Out>& finish, const Op& op,
                  const Leaf& leaf) {
  const Reducer<Acc, Op, Leaf> reducer(op, leaf);
  auto* const values = reinterpret_cast<Slot<Acc>*>(launch.subtrees);
  if (values == nullptr) return finish(Sealed<Acc, Op>{op}, 0, reducer.parallel(launch.items));
  forEachSubtree(launch.items, launch.total,
                 [&](Range subtree, std::size_t k) { values[k] = reducer.parallel(subtree); });
}

template <Trivial Acc, Trivial Out, class Op, class F, Source... Sources>
void reduce(const Launch& launch, const Finish<Acc, Out>& finish, const Op& op, const F& f,
            const Sources&... sources) {
  const auto leaf = [&f, first = launch.items.begin, sources...](std::size_t i) {
    return static_cast<Acc>(f(sources[i - first]...));
  };
  reduceLeaves(launch, finish, op, leaf);
}

}  // namespace mirrored::detail::cpu
