#pragma once

#include "mirrored/skeletons/cuda/warp.cuh"

// How one warp reduces a span of leaves.

namespace mirrored::detail::cuda {

/// Gives lane 0 the tree over `Rows` rows of a value in each lane. At each of the first levels a
/// lane hands half of its rows to its partner, which takes far fewer shuffles than a tree for each.
template <unsigned Distance = 1, class Op, Trivial Acc, std::size_t Rows>
__device__ __forceinline__ Acc rowsTree(const Op& op, const Pack<Acc, Rows>& rows) {
  if constexpr (Rows == 1) {
    return warpTree(op, warpTree<Distance>(op, rows[0]), Distance);  // lane k has row k
  } else {
    const bool isRight = (laneIndex() & Distance) != 0;
    return rowsTree<2 * Distance>(
        op, generate<Rows / 2>([&](std::size_t k) -> Acc {
          const Acc own = choose(isRight, rows[2 * k + 1], rows[2 * k]);
          const Acc other =
              fromLane(choose(isRight, rows[2 * k], rows[2 * k + 1]), laneIndex() ^ Distance);
          return op(choose(isRight, other, own), choose(isRight, own, other));
        }));
  }
}

/// The leaves of a reduction, `f(sources[i]...)`, which a warp takes in tiles: wide ones with a
/// few packs for each lane, and narrow ones with a few elements for short inputs and tails.
template <Trivial Acc, Source... Sources>
struct Tiles {
  static constexpr std::size_t kPack = packLength<kPackedBytes<Sources>...>();
  static constexpr std::size_t kRows = 4;
  static constexpr std::size_t kWide = kLanes * kPack * kRows;
  static constexpr std::size_t kNarrow = kLanes * kRows;
  /// The most leaves that `reduce` takes: a wide tile for each lane.
  static constexpr std::size_t kMaxSpan = kLanes * kWide;

  /// Gives lane 0 the tree over `count` leaves from `first`.
  template <class Op, class F>
  __device__ __forceinline__ static Acc reduce(const Op& op, const F& f, std::size_t first,
                                               unsigned count, const Sources&... sources) {
    return across<kWide>(op, count, [&](unsigned offset, unsigned length) {
      if (length == kWide) return wide(op, f, first + offset, sources...);
      return across<kNarrow>(op, length, [&](unsigned inner, unsigned rest) {
        return narrow(op, f, first + offset + inner, rest, sources...);
      });
    });
  }

 private:
  // Lane k keeps the value of tile k.
  template <unsigned Length, class Op, class Tile>
  __device__ __forceinline__ static Acc across(const Op& op, unsigned count, const Tile& tile) {
    Slot<Acc> kept;
    unsigned tiles = 0;
#pragma unroll 1
    for (unsigned offset = 0; offset < count; offset += Length, ++tiles) {
      const Acc value = fromLane(tile(offset, lesser(Length, count - offset)), 0);
      if (laneIndex() >= tiles) kept = value;
    }
    return warpTree(op, kept.value, tiles);
  }

  template <class Op, class F, class... Rows>
  __device__ __forceinline__ static Acc reduceRows(const Op& op, const F& f, const Rows&... rows) {
    return rowsTree(op, generate<kRows>([&](std::size_t row) {
                      return treeOf<kPack>(op, applyToPacks<kPack>(f, rows[row]...));
                    }));
  }

  template <class Op, class F>
  __device__ __forceinline__ static Acc wide(const Op& op, const F& f, std::size_t first,
                                             const Sources&... sources) {
    return reduceRows(
        op, f, loadRows<kPack, kRows>(sources, first + laneIndex() * kPack, kLanes * kPack)...);
  }

  // Lanes past the end repeat the last leaf, and are left out of the tree.
  template <class Op, class F>
  __device__ __forceinline__ static Acc narrow(const Op& op, const F& f, std::size_t first,
                                               unsigned count, const Sources&... sources) {
    const auto places = generate<kRows>([&](std::size_t row) {
      return first + lesser<std::size_t>(row * kLanes + laneIndex(), count - 1);
    });
    const auto leaves = applyToPacks<kRows>(f, someOf(sources, places)...);
    if (count == kNarrow) return rowsTree(op, leaves);
    Slot<Acc> kept;
#pragma unroll
    for (unsigned row = 0; row < kRows; ++row) {
      if (row * kLanes >= count) break;
      const Acc value =
          fromLane(warpTree(op, leaves[row], lesser(kLanes, count - row * kLanes)), 0);
      if (laneIndex() >= row) kept = value;
    }
    return warpTree(op, kept.value, (count + kLanes - 1) / kLanes);
  }
};

}  // namespace mirrored::detail::cuda
