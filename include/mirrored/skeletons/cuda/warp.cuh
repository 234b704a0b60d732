#pragma once

#include "mirrored/skeletons/cuda/packs.cuh"
#include "mirrored/skeletons/tree.hpp"

// All 32 lanes of a warp call these together.

namespace mirrored::detail::cuda {

inline constexpr unsigned kAllLanes = ~0U;

/// The first of some lanes, which are the set bits.
__device__ __forceinline__ unsigned lowestLane(unsigned lanes) {
  return static_cast<unsigned>(__ffs(static_cast<int>(lanes)) - 1);
}

template <Trivial T>
__device__ __forceinline__ T fromLane(const T& value, unsigned lane) {
  return changeWords(value,
                     [=](unsigned w) { return __shfl_sync(kAllLanes, w, static_cast<int>(lane)); });
}

template <Trivial T>
__device__ __forceinline__ T fromRight(const T& value, unsigned distance) {
  return changeWords(value, [=](unsigned w) { return __shfl_down_sync(kAllLanes, w, distance); });
}

template <Trivial T>
__device__ __forceinline__ T fromLeft(const T& value, unsigned distance) {
  return changeWords(value, [=](unsigned w) { return __shfl_up_sync(kAllLanes, w, distance); });
}

/// Gives lane 0 the tree over the values of the first `count` lanes, less its levels below `First`.
template <unsigned First = 1, class Op, Trivial Acc>
__device__ __forceinline__ Acc warpTree(const Op& op, const Acc& own, unsigned count = kLanes) {
  Slot<Acc> node(own);
  for (unsigned distance = First; distance < count; distance *= 2) {
    const Acc right = fromRight(node.value, distance);
    if (laneIndex() + distance < count) node = op(node.value, right);
  }
  return node.value;
}

}  // namespace mirrored::detail::cuda
