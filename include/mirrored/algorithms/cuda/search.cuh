#pragma once

#include "mirrored/algorithms/order.hpp"
#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/warp.cuh"

// The places of consecutive indices among sorted integers. A block searches only for its first and
// its last index, and then reads the keys between those. Where a key a is followed by a greater one
// b, the indices from a + 1 to b all have the place of b.

namespace mirrored::detail::cuda {

inline constexpr unsigned kMostIndicesPerBlock = 16 * kThreads;
/// A block with more keys than this for each index searches for each instead.
inline constexpr std::size_t kMostKeysPerIndex = 32;

/// How many of some sorted keys are below `index`. A warp calls it together.
template <std::integral Key>
__device__ std::size_t placeByWarp(Span<const Key> keys, std::size_t index) {
  Range rest{0, keys.size()};
  while (!rest.empty()) {
    const std::size_t step = (rest.size() + kLanes - 1) / kLanes;
    const std::size_t probe = rest.begin + (laneIndex() + 1) * step - 1;
    const bool isBelow = probe < rest.end && Ascending()(keys[probe], index);
    rest.begin += __popc(__ballot_sync(kAllLanes, isBelow)) * step;
    rest.end = lesser(rest.end, rest.begin + step - 1);
  }
  return rest.begin;
}

/// Gives each of `count` indices from `first` the number of `keys` below it. All of those keys are
/// among the indices, or else the places are wrong but lie within the keys.
template <std::integral Key>
__device__ void markPlaces(unsigned* places, Span<const Key> keys, std::size_t first,
                           unsigned count) {
  constexpr unsigned kBatch = 7;
  const auto size = static_cast<unsigned>(keys.size());
  const auto indicesUpTo = [&](Key key) {
    return lesser(static_cast<unsigned>(+key) - static_cast<unsigned>(first) + 1, count);
  };
  const auto mark = [&](unsigned from, unsigned to, unsigned place) {
    if (from < to) places[from] = place;  // most often the only one
#pragma unroll 1
    for (unsigned i = from + 1; i < to; ++i) places[i] = place;
  };
  for (unsigned batch = threadIdx.x; batch < size; batch += kBatch * kThreads) {
    // No read is behind a branch, so all are in flight together.
    const auto own =
        generate<kBatch>([&](unsigned k) { return keys[lesser(batch + k * kThreads, size - 1)]; });
    const auto next = generate<kBatch>(
        [&](unsigned k) { return keys[lesser(batch + k * kThreads + 1, size - 1)]; });
#pragma unroll
    for (unsigned k = 0; k < kBatch; ++k)
      mark(indicesUpTo(own[k]), indicesUpTo(next[k]), batch + k * kThreads + 1);
  }
  const unsigned below = size == 0 ? count : indicesUpTo(keys[0]);
  const unsigned within = size == 0 ? count : indicesUpTo(keys[size - 1]);
  for (unsigned i = threadIdx.x; i < count; i += kThreads) {
    if (i < below || i >= within) places[i] = i < below ? 0 : size;
  }
}

/// `search` is a `FindPlace` whose needles are indices.
template <std::copy_constructible Search>
__global__ void __launch_bounds__(kThreads)
    placesOfIndicesKernel(std::size_t all, unsigned each, Search search) {
  awaitEarlierWorkAndAdmitNext();
  __shared__ std::size_t borders[2];
  __shared__ unsigned places[kMostIndicesPerBlock];
  const std::size_t first = std::size_t{blockIdx.x} * each;
  const auto count = static_cast<unsigned>(lesser<std::size_t>(all - first, each));
  if (warpIndex() < 2) {
    const std::size_t place =
        placeByWarp(search.sorted, search.needles[first + (warpIndex() == 0 ? 0 : count - 1)]);
    if (laneIndex() == 0) borders[warpIndex()] = place;
  }
  __syncthreads();
  const Range own{borders[0], greater(borders[0], borders[1])};
  if (own.size() > kMostKeysPerIndex * count) {
    for (unsigned i = threadIdx.x; i < count; i += kThreads) search.find(first + i, own);
    return;
  }
  markPlaces(places, Span(search.sorted.data() + own.begin, own.size()), search.needles[first],
             count);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < count; i += kThreads)
    search.store(first + i, own.begin + places[i]);
}

/// Queues the search for `count` indices.
template <std::copy_constructible Search>
void findPlacesOfIndices(const Gpu& gpu, std::size_t count, const Search& search) {
  constexpr std::size_t kBlocksAtOnce = 1024;
  const auto each = static_cast<unsigned>(std::clamp<std::size_t>(
      roundUp(count / kBlocksAtOnce, kThreads), std::size_t{2} * kThreads, kMostIndicesPerBlock));
  queueKernel(gpu, ceilDiv(count, each), placesOfIndicesKernel<Search>, count, each, search);
}

}  // namespace mirrored::detail::cuda
