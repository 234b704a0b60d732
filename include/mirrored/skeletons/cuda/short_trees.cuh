#pragma once

#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/warp.cuh"

// How a warp reduces a short run of leaves for each of its lanes.

namespace mirrored::detail::cuda {

inline constexpr unsigned kSegmentGroup = 8;
inline constexpr unsigned kShortSegment = 4 * kSegmentGroup;

/// The tree over the first `count` of some values.
template <std::size_t N, std::size_t First = 0, class Op, Trivial Acc, std::size_t All>
__device__ __forceinline__ Acc treeOfFirst(const Op& op, const Pack<Slot<Acc>, All>& values,
                                           unsigned count) {
  if constexpr (N == 1) {
    return values[First].value;
  } else {
    const Acc left = treeOfFirst<N / 2, First>(op, values, count);
    if (count <= First + N / 2) return left;
    return op(left, treeOfFirst<N / 2, First + N / 2>(op, values, count));
  }
}

/// The tree over 1 to `kShortSegment` leaves, made by one thread. It reads a group of them at once.
template <Trivial Acc, class Op, class Leaf>
__device__ __forceinline__ Acc shortTree(const Op& op, unsigned count, const Leaf& leaf) {
  Slot<Acc> firstHalf;
  Slot<Acc> half;
#pragma unroll 1
  for (unsigned done = 0; done < count; done += kSegmentGroup) {
    const auto leaves = generate<kSegmentGroup>([&](std::size_t k) {
      Slot<Acc> value;
      if (done + k < count) value = leaf(done + static_cast<unsigned>(k));
      return value;
    });
    const Acc group = treeOfFirst<kSegmentGroup>(op, leaves, count - done);
    if (done == kShortSegment / 2) firstHalf = half;
    half = done % (kShortSegment / 2) == 0 ? group : op(half.value, group);
  }
  return count > kShortSegment / 2 ? op(firstHalf.value, half.value) : half.value;
}

/// The first lane whose `end` is beyond `place`. The lanes' ends do not decrease.
__device__ __forceinline__ unsigned laneReaching(unsigned place, unsigned end) {
  unsigned lane = 0;
#pragma unroll
  for (unsigned step = kLanes / 2; step != 0; step /= 2)
    lane += fromLane(end, lane + step - 1) <= place ? step : 0;
  return lane;
}

/// Gives each lane the tree over its `count` leaves from `first`. The warp reads all its lanes'
/// leaves in equal shares and leaves them in shared memory, as many segments at a time as fit.
template <Trivial Acc, class Op, class Leaf>
__device__ __forceinline__ Slot<Acc> shortTreesTogether(const Op& op, std::size_t first,
                                                        unsigned count, const Leaf& leaf) {
  constexpr unsigned kBatch = 4;
  constexpr unsigned kRoom = 2 * kBatch * kLanes;
  Slot<Acc>* const staged = sharedSlots<Acc, kWarps * kRoom>() + warpIndex() * kRoom;
  unsigned end = count;
  for (unsigned distance = 1; distance < kLanes; distance *= 2) {
    const unsigned before = fromLeft(end, distance);
    if (laneIndex() >= distance) end += before;
  }
  const std::size_t shift = first - (end - count);  // from a place among all to its leaf
  const bool areAdjacent = __all_sync(kAllLanes, shift == fromLane(shift, 0)) != 0;
  const unsigned all = fromLane(end, kLanes - 1);
  Slot<Acc> result;
  for (unsigned from = 0, to = 0; from < all; from = to) {
    const unsigned fitting = __ballot_sync(kAllLanes, end <= from + kRoom);
    to = fromLane(end, static_cast<unsigned>(__popc(fitting)) - 1);
#pragma unroll 1
    for (unsigned batch = from; batch < to; batch += kBatch * kLanes) {
      const auto indices = generate<kBatch>([&](std::size_t k) {
        const unsigned place =
            lesser(batch + static_cast<unsigned>(k) * kLanes + laneIndex(), to - 1);
        return place + (areAdjacent ? shift : fromLane(shift, laneReaching(place, end)));
      });
      const auto leaves = generate<kBatch>([&](std::size_t k) { return leaf(indices[k]); });
#pragma unroll
      for (unsigned k = 0; k < kBatch; ++k)
        staged[batch - from + k * kLanes + laneIndex()] = leaves[k];
    }
    __syncwarp();
    if (count != 0 && from < end && end <= to) {
      const Slot<Acc>* const own = staged + (end - count - from);
      result = shortTree<Acc>(op, count, [&](unsigned k) { return own[k].value; });
    }
    __syncwarp();
  }
  return result;
}

/// Gives each lane the tree over its `count` leaves from `first`, if it has any. It may have up to
/// `kShortSegment`. A few each are quicker without shared memory, and large values would not fit.
template <Trivial Acc, class Op, class Leaf>
__device__ __forceinline__ Slot<Acc> shortTrees(const Op& op, std::size_t first, unsigned count,
                                                const Leaf& leaf) {
  if constexpr (sizeof(Acc) <= kWidestAccess) {
    if (__any_sync(kAllLanes, count > kSegmentGroup) != 0)
      return shortTreesTogether<Acc>(op, first, count, leaf);
    __builtin_assume(count <= kSegmentGroup);
  }
  if (count == 0) return {};
  return shortTree<Acc>(op, count, [&](unsigned k) { return leaf(first + k); });
}

}  // namespace mirrored::detail::cuda
