#pragma once

#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/warp.cuh"

// How a warp reduces a short run of leaves for each of its lanes.

namespace mirrored::detail::cuda {

inline constexpr unsigned kSegmentGroup = 8;
inline constexpr unsigned kShortSegment = 4 * kSegmentGroup;
/// The values that a warp has room for in shared memory.
inline constexpr unsigned kStagedLength = kLanes * kSegmentGroup;
/// The most leaves that `shortTrees` takes for a lane. Large values are not staged.
template <Trivial Acc>
inline constexpr unsigned kMostLeaves =
    sizeof(Acc) <= kWidestAccess ? kStagedLength : kShortSegment;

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

/// The tree over the first `kSegmentGroup` of `count` leaves, which it reads at once.
template <Trivial Acc, class Op, class Leaf>
__device__ __forceinline__ Acc groupTree(const Op& op, unsigned count, const Leaf& leaf) {
  const auto leaves = generate<kSegmentGroup>([&](std::size_t k) {
    Slot<Acc> value;
    if (k < count) value = leaf(static_cast<unsigned>(k));
    return value;
  });
  return treeOfFirst<kSegmentGroup>(op, leaves, count);
}

/// The tree over 1 to `kShortSegment` leaves, made by one thread.
template <Trivial Acc, class Op, class Leaf>
__device__ __forceinline__ Acc shortTree(const Op& op, unsigned count, const Leaf& leaf) {
  Slot<Acc> firstHalf;
  Slot<Acc> half;
#pragma unroll 1
  for (unsigned done = 0; done < count; done += kSegmentGroup) {
    const Acc group = groupTree<Acc>(op, count - done, [&](unsigned k) { return leaf(done + k); });
    if (done == kShortSegment / 2) firstHalf = half;
    half = done % (kShortSegment / 2) == 0 ? group : op(half.value, group);
  }
  return count > kShortSegment / 2 ? op(firstHalf.value, half.value) : half.value;
}

/// Gives all lanes the tree over `count` staged values, of which each takes a group.
template <Trivial Acc, class Op>
__device__ __forceinline__ Acc stagedTree(const Op& op, const Slot<Acc>* values, unsigned count) {
  const unsigned first = laneIndex() * kSegmentGroup;
  Slot<Acc> group;
  if (first < count)
    group = groupTree<Acc>(op, count - first, [&](unsigned k) { return values[first + k].value; });
  return fromLane(warpTree(op, group.value, (count + kSegmentGroup - 1) / kSegmentGroup), 0);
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
template <Trivial Acc, class Op, class F, Source S>
__device__ __forceinline__ Slot<Acc> shortTreesTogether(const Op& op, const F& f, std::size_t first,
                                                        unsigned count, const S& source) {
  constexpr unsigned kBatch = ReadsTogether<S> ? 2 : 4;  // addresses take registers too
  Slot<Acc>* const staged =
      sharedSlots<Acc, kWarps * kStagedLength>() + warpIndex() * kStagedLength;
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
    const unsigned fitting = __ballot_sync(kAllLanes, end <= from + kStagedLength);
    to = fromLane(end, static_cast<unsigned>(__popc(fitting)) - 1);
#pragma unroll 1
    for (unsigned batch = from; batch < to; batch += kBatch * kLanes) {
      const auto indices = generate<kBatch>([&](std::size_t k) {
        const unsigned place =
            lesser(batch + static_cast<unsigned>(k) * kLanes + laneIndex(), to - 1);
        return place + (areAdjacent ? shift : fromLane(shift, laneReaching(place, end)));
      });
      const auto leaves = applyToPacks<kBatch>(f, someOf(source, indices));
#pragma unroll
      for (unsigned k = 0; k < kBatch; ++k)
        staged[batch - from + k * kLanes + laneIndex()] = leaves[k];
    }
    __syncwarp();
    const unsigned length = from < end && end <= to ? count : 0;
    const unsigned start = end - count - from;
    for (unsigned lanes = __ballot_sync(kAllLanes, length > kShortSegment); lanes != 0;
         lanes &= lanes - 1) {
      const unsigned lane = lowestLane(lanes);
      const Acc tree = stagedTree(op, staged + fromLane(start, lane), fromLane(length, lane));
      if (laneIndex() == lane) result = tree;
    }
    if (length != 0 && length <= kShortSegment)
      result = shortTree<Acc>(op, length, [&](unsigned k) { return staged[start + k].value; });
    __syncwarp();
  }
  return result;
}

/// Gives each lane the tree over `f` of its `count` elements from `first`, if it has any. A few
/// each are quicker without shared memory.
template <Trivial Acc, class Op, class F, Source S>
__device__ __forceinline__ Slot<Acc> shortTrees(const Op& op, const F& f, std::size_t first,
                                                unsigned count, const S& source) {
  if constexpr (kMostLeaves<Acc> == kStagedLength) {
    if (__any_sync(kAllLanes, count > kSegmentGroup) != 0)
      return shortTreesTogether<Acc>(op, f, first, count, source);
    __builtin_assume(count <= kSegmentGroup);
  }
  if (count == 0) return {};
  return shortTree<Acc>(op, count, [&](unsigned k) { return f(source[first + k]); });
}

}  // namespace mirrored::detail::cuda
