#pragma once

#include "mirrored/algorithms/cuda/select.cuh"
#include "mirrored/algorithms/key_runs.hpp"
#include "mirrored/algorithms/order.hpp"
#include "mirrored/skeletons/cuda/segments.cuh"
#include "mirrored/skeletons/inputs/segments.hpp"

// One pass over keys and values. A warp stages a tile's values, and lists where its runs start.
// While it waits to learn how many runs precede, each lane reduces one after another of them. It
// reads a little beyond its tile, so that only long runs are left over. Those are listed, and done
// as the pieces of segments. Every run gets the tree that it would get as a segment.

namespace mirrored::detail::cuda {

static_assert(kLongestShortRun == std::size_t{2} * kShortSegment);

/// A warp's tile, in shared memory.
template <Trivial Acc>
struct RunTile {
  static constexpr unsigned kBatch = sizeof(Acc) <= 4 ? 10 : 8;
  static constexpr unsigned kRows = sizeof(Acc) <= 4 ? 3 * kBatch : 2 * kBatch;
  static constexpr unsigned kLength = kRows * kLanes - unsigned{kLongestShortRun};

  Slot<Acc> values[kRows * kLanes];
  std::uint16_t starts[kRows * kLanes + 1];

  /// Fills it from position `first`, and returns how many runs start in it. The end of the input
  /// counts as a start, but of no run.
  template <bool IsWhole, Source Keys, Source Values>
  __device__ __forceinline__ unsigned load(std::size_t first, std::size_t count, const Keys& keys,
                                           const Values& in) {
    using Key = std::remove_cvref_t<decltype(keys[0])>;
    const auto indexOf = [&](unsigned k) {
      return IsWhole ? first + laneIndex() + k : lesser(first + laneIndex() + k, count - 1);
    };
    const Identity identity;
    Slot<Key> above(keys[first - (first == 0 ? 0 : 1)]);
    unsigned listed = 0;
    unsigned own = 0;
#pragma unroll IsWhole ? kRows : 1
    for (unsigned batch = 0; batch < kRows; batch += kBatch) {
      const auto someKeys =
          generate<kBatch>([&](unsigned k) -> Key { return keys[indexOf((batch + k) * kLanes)]; });
      const auto someValues = generate<kBatch>([&](unsigned k) {
        return Sealed<Acc, Identity>{identity}(in[indexOf((batch + k) * kLanes)]);
      });
#pragma unroll
      for (unsigned k = 0; k < kBatch; ++k) {
        const unsigned place = (batch + k) * kLanes + laneIndex();
        if ((batch + k) * kLanes == kLength) own = listed;
        const Key before = fromLane(choose(laneIndex() == kLanes - 1, above.value, someKeys[k]),
                                    laneIndex() + kLanes - 1);
        new (&above) Slot<Key>(someKeys[k]);
        bool isStart = !Equal()(before, someKeys[k]);
        if constexpr (!IsWhole)
          isStart =
              first + place == 0 || first + place == count || (first + place < count && isStart);
        const unsigned lanes = __ballot_sync(kAllLanes, isStart);
        if (isStart)
          starts[listed + __popc(lanes & ((1U << laneIndex()) - 1))] =
              static_cast<std::uint16_t>(place);
        listed += __popc(lanes);
        new (values + place) Slot<Acc>(someValues[k]);
      }
    }
    if (laneIndex() == 0) starts[listed] = UINT16_MAX;
    return !IsWhole && count - first < kLength ? own - 1 : own;
  }

  /// Replaces the first value of each short one of its `own` runs by the tree over all of them.
  template <class Op>
  __device__ __forceinline__ void reduce(const Op& op, unsigned own) {
#pragma unroll 1
    for (unsigned run = laneIndex(); run < own; run += kLanes) {
      Slot<Acc>* const first = values + starts[run];
      const unsigned length = starts[run + 1] - starts[run];
      if (length > kLongestShortRun) continue;
      const auto treeFrom = [&](unsigned skipped) {
        return shortTree<Acc>(op, lesser(length - skipped, kShortSegment),
                              [&](unsigned k) { return first[skipped + k].value; });
      };
      const Acc left = treeFrom(0);
      new (first) Slot<Acc>(length > kShortSegment ? op(left, treeFrom(kShortSegment)) : left);
    }
  }
};

}  // namespace mirrored::detail::cuda

/// @cond
template <class Acc>
inline constexpr bool mirrored::kCopiesAsBytes<mirrored::detail::cuda::RunTile<Acc>> = true;
/// @endcond

namespace mirrored::detail::cuda {

template <Trivial Key, Trivial Acc, class Op, Source Keys, Source Values>
__global__ void __launch_bounds__(kThreads, blocksThatFit(4))
    shortRunsKernel(std::size_t count, Lookback<std::size_t> lookback, Op userOp, Keys keys,
                    Values values, RunOutputs<Key, Acc> out, std::size_t* total) {
  awaitEarlierWork();
  static_cast<void>(&checkOperatorIsMarked<Op, Acc>);
  using Tile = RunTile<Acc>;
  constexpr unsigned kRunsAtOnce = 4;
  Tile& tile = sharedSlots<Tile, kWarps>()[warpIndex()].value;
  const std::size_t first = threadIndex() / kLanes * Tile::kLength;
  unsigned own = 0;
  if (first != 0 && first + Tile::kRows * kLanes <= count) {
    own = tile.template load<true>(first, count, keys, values);
  } else if (first < count) {
    own = tile.template load<false>(first, count, keys, values);
  }
  prefetchAhead<Tile::kLength>(keys, {first, first + Tile::kLength}, count);
  prefetchAhead<Tile::kLength>(values, {first, first + Tile::kLength}, count);
  const std::size_t before =
      keptBefore(lookback, own, total, [&] { tile.reduce(Sealed<Acc, Op>{userOp}, own); });
  const bool isLast = blockIdx.x + 1 == gridDim.x && threadIdx.x + 1 == kThreads;
  if (isLast) *out.fit = before + own <= out.capacity ? 1 : 0;
  if (before + own > out.capacity) return;
  if (isLast) out.offsets[before + own] = count;
  if (laneIndex() == 0 && own != 0) out.offsets[before] = first + tile.starts[0];
  for (unsigned batch = laneIndex(); batch < own; batch += kRunsAtOnce * kLanes) {
    const auto heads = generate<kRunsAtOnce>([&](std::size_t k) {
      return static_cast<Key>(
          keys[first + tile.starts[lesser(batch + static_cast<unsigned>(k) * kLanes, own - 1)]]);
    });
#pragma unroll
    for (unsigned k = 0; k < kRunsAtOnce; ++k) {
      const unsigned run = batch + k * kLanes;
      if (run >= own) break;
      const unsigned start = tile.starts[run];
      const unsigned end = tile.starts[run + 1];
      new (out.keys + before + run) Key(heads[k]);
      new (out.values + before + run) Acc(tile.values[start].value);
      if (end - start <= kLongestShortRun) continue;
      out.offsets[before + run] = first + start;
      if (end != UINT16_MAX) out.offsets[before + run + 1] = first + end;
      out.longRuns[1 + countOne(out.longRuns[0])] = before + run;
    }
  }
}

/// If the runs did not fit, the end of a long one may be missing, so none is queued.
template <Trivial Key, Trivial Acc>
__global__ void __launch_bounds__(kThreads)
    queueLongRunsKernel(PieceQueue<Acc> queue, RunOutputs<Key, Acc> out) {
  awaitEarlierWork();
  const std::size_t count = out.longRuns[0];
  if (*out.fit == 0) return;
  for (std::size_t i = threadIndex(); i - laneIndex() < count;
       i += std::size_t{gridDim.x} * kThreads) {
    const std::size_t run = i < count ? out.longRuns[1 + i] : 0;
    queuePieces(queue, run,
                i < count ? queue.piecesIn(out.offsets[run + 1] - out.offsets[run]) : 0);
  }
}

/// Queues the reduction of all the runs of `count` keys, which leaves their number at `total`.
template <Trivial Key, Trivial Acc, class Op, Source Keys, Source Values>
void reduceRuns(Gpu& gpu, std::size_t count, const Op& op, const Keys& keys, const Values& values,
                const RunOutputs<Key, Acc>& out, std::size_t* total) {
  constexpr std::size_t kMostQueueingBlocks = 256;
  const Grid grid = ceilDiv(count, kWarps * RunTile<Acc>::kLength);
  gpu.zero(out.longRuns, sizeof(std::size_t));
  queueKernel(gpu, grid, shortRunsKernel<Key, Acc, Op, Keys, Values>, count,
              Lookback<std::size_t>(gpu, grid.blocks), op, keys, values, out, total);
  const std::size_t mostLong = lesser(out.capacity, count / (kLongestShortRun + 1));
  if (mostLong == 0) return;
  const SegmentsOf<Values, Elements<std::size_t>> segments{values, {out.offsets}, {0, count}};
  reduceInPieces(gpu, mostLong, Finish<Acc, Acc>{{}, out.values}, op, segments,
                 [&](const PieceQueue<Acc>& queue) {
                   queueKernel(gpu, lesser(ceilDiv(mostLong, kThreads), kMostQueueingBlocks),
                               queueLongRunsKernel<Key, Acc>, queue, out);
                 });
}

}  // namespace mirrored::detail::cuda
