#pragma once

#include "mirrored/algorithms/order.hpp"
#include "mirrored/algorithms/sorting.hpp"
#include "mirrored/skeletons/cuda/blocks.cuh"

// A stable merge of two runs, which CUB does not promise. A first kernel finds where each tile of
// the output begins in the runs. In the second, a block stages its tile's keys, each thread works
// out where a few consecutive outputs come from, and all copy them together.

namespace mirrored::detail::cuda {

/// Larger keys do not fit in a tile.
inline constexpr std::size_t kMostMergedBytes = 32;

/// The outputs of a thread: an odd number, which keeps the lanes in different banks.
template <Trivial Key>
inline constexpr unsigned kMergedByThread = sizeof(Key) <= 4    ? 15
                                            : sizeof(Key) <= 8  ? 11
                                            : sizeof(Key) <= 16 ? 7
                                                                : 3;

template <Trivial Key>
inline constexpr unsigned kMergeTile = kThreads * kMergedByThread<Key>;

template <Trivial Key, class Less>
__global__ void __launch_bounds__(kThreads)
    mergeBordersKernel(const Key* keys, Place middle, Place end, Less less, Place tiles,
                       Place* borders) {
  awaitEarlierWork();
  const auto tile = static_cast<Place>(threadIndex());
  if (tile <= tiles)
    borders[tile] = takenFromFirst(keys, middle, end, lesser(tile * kMergeTile<Key>, end), less);
}

template <Trivial Key, Trivial Payload, class Less>
__global__ void __launch_bounds__(kThreads)
    mergeKernel(Pairs<Key, Payload> from, Pairs<Key, Payload> to, Place middle, Place end,
                Less less, const Place* borders) {
  awaitEarlierWork();
  constexpr unsigned kEach = kMergedByThread<Key>;
  Key* const keys = &sharedSlots<Key, kMergeTile<Key> + 1>()->value;
  std::uint16_t* const origins = &sharedSlots<std::uint16_t, kMergeTile<Key>>()->value;
  const Place first = blockIdx.x * kMergeTile<Key>;
  const unsigned count = lesser(kMergeTile<Key>, end - first);
  const Place inFirst = borders[blockIdx.x];
  const unsigned split = lesser(borders[blockIdx.x + 1] - inFirst, count);
  const Place inSecond = middle + (first - inFirst) - split;
  // Only an order that contradicts itself could lead beyond the end.
  const auto sourceOf = [&](unsigned k) {
    return lesser(k + (k < split ? inFirst : inSecond), end - 1);
  };
  const auto loaded = generate<kEach>([&](std::size_t k) {
    return from.keys[sourceOf(static_cast<unsigned>(k) * kThreads + threadIdx.x)];
  });
#pragma unroll
  for (unsigned k = 0; k < kEach; ++k) keys[k * kThreads + threadIdx.x] = loaded[k];
  __syncthreads();

  const unsigned own = lesser(threadIdx.x * kEach, count);
  unsigned a = takenFromFirst(keys, split, count, own, less);
  unsigned b = split + (own - a);
  Key left = keys[a];
  Key right = keys[b];
#pragma unroll
  for (unsigned k = 0; k < kEach; ++k) {
    if (own + k >= count) break;
    const bool takesSecond = b < count && (a >= split || less(right, left));
    const unsigned taken = takesSecond ? b++ : a++;
    origins[own + k] = static_cast<std::uint16_t>(taken);
    const Key next = keys[taken + 1];
    left = choose(takesSecond, left, next);
    right = choose(takesSecond, next, right);
  }
  __syncthreads();

#pragma unroll
  for (unsigned k = threadIdx.x; k < kMergeTile<Key> + threadIdx.x; k += kThreads) {
    if (k >= count) continue;
    to.keys[first + k] = keys[origins[k]];
    if constexpr (Pairs<Key, Payload>::kHasPayload)
      to.payload[first + k] = from.payload[sourceOf(origins[k])];
  }
}

/// Queues the merge of two runs, which end at `middle` and `end`.
template <Trivial Key, Trivial Payload, class Less>
  requires(sizeof(Key) <= kMostMergedBytes)
void mergeTwo(Gpu& gpu, const Pairs<Key, Payload>& from, const Pairs<Key, Payload>& to,
              Place middle, Place end, const Less& less) {
  const auto tiles = static_cast<Place>(ceilDiv(end, kMergeTile<Key>));
  auto* const borders = reinterpret_cast<Place*>(gpu.scratch((tiles + 1) * sizeof(Place)));
  queueKernel(gpu, ceilDiv(tiles + 1, kThreads), mergeBordersKernel<Key, Less>, from.keys, middle,
              end, less, tiles, borders);
  queueKernel(gpu, tiles, mergeKernel<Key, Payload, Less>, from, to, middle, end, less, borders);
}

}  // namespace mirrored::detail::cuda
