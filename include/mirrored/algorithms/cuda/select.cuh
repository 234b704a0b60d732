#pragma once

#include "mirrored/algorithms/cuda/tile_picks.cuh"
#include "mirrored/skeletons/cuda/scan.cuh"

namespace mirrored::detail::cuda {

/// The elements of one of a run's tiles. There are none for a tile beyond the run.
__device__ __forceinline__ Range elementsOfTile(const TileRun& run, std::size_t tile) {
  const Range all = Range{tile, tile + 1}.scaled(kTileLength).intersect({0, run.elements});
  return all.shifted(run.firstElement);
}

inline Grid warpForEachTile(const TileRun& run) {
  return ceilDiv(run.elements, kWarps * kTileLength);
}

template <bool Keeps, class Pred, Source S>
__global__ void __launch_bounds__(kThreads)
    pickKernel(TileRun run, Pred pred, S tested, PickWord* picks, std::size_t* counts) {
  awaitEarlierWork();
  const std::size_t tile = threadIndex() / kLanes;
  const Range elements = elementsOfTile(run, tile);
  if (elements.empty()) return;
  const PickWord own = pickColumn<Keeps>(elements, pred, tested);
  picks[run.firstTile * kTileColumns + threadIndex()] = own;
  const unsigned count = countPicks(own);
  if (laneIndex() == 0) counts[run.firstTile + tile] = count;
}

/// Queues the picking of the elements of a run for which `pred` gives `Keeps`, and the counting of
/// those of each tile.
template <bool Keeps, class Pred, Source S>
void pickTiles(const Gpu& gpu, const TileRun& run, const Pred& pred, const S& tested,
               PickWord* picks, std::size_t* counts) {
  queueKernel(gpu, warpForEachTile(run), pickKernel<Keeps, Pred, S>, run, pred, tested, picks,
              counts);
}

template <Trivial Out, Source S>
__global__ void __launch_bounds__(kThreads)
    copyPickedKernel(TileRun run, S in, PickedTiles<Out> tiles) {
  awaitEarlierWork();
  const std::size_t tile = threadIndex() / kLanes;
  const Range elements = elementsOfTile(run, tile);
  if (elements.empty()) return;
  const PickWord own = tiles.picks[run.firstTile * kTileColumns + threadIndex()];
  const std::size_t end = tiles.ends[run.firstTile + tile] - tiles.skipped;
  const unsigned count = countPicks(own);
  if (count != 0) copyTile(own, in, elements.begin, tiles.out + (end - count));
}

/// Queues the copying of the picked elements of a run.
template <Trivial Out, Source S>
void copyPicked(const Gpu& gpu, const TileRun& run, const S& in, const PickedTiles<Out>& tiles) {
  queueKernel(gpu, warpForEachTile(run), copyPickedKernel<Out, S>, run, in, tiles);
}

/// Starts bringing the tile some megabytes after this one into the cache, so that memory stays busy
/// while blocks wait.
template <std::size_t Length = kTileLength, Source S>
__device__ __forceinline__ void prefetchAhead([[maybe_unused]] const S& source,
                                              [[maybe_unused]] Range tile,
                                              [[maybe_unused]] std::size_t count) {
  if constexpr (kBytesRead<S> != 0 && kBytesRead<S> <= kWidestAccess) {
    constexpr std::size_t kAhead = (std::size_t{4} << 20) / kBytesRead<S>;
    constexpr unsigned kLineBytes = 128;
    if (tile.end + kAhead > count) return;
    const char* const start = reinterpret_cast<const char*>(source.data + tile.begin + kAhead);
#pragma unroll
    for (unsigned line = 0; line < Length * kBytesRead<S> / kLineBytes; line += kLanes) {
      const unsigned offset = (line + laneIndex()) * kLineBytes;
      if (offset < Length * kBytesRead<S>) prefetchLine(start + offset);
    }
  }
}

/// Gives each warp the number of elements that are kept before its own `count`, and leaves the sum
/// of all at `total`. All threads call it. `meanwhile` is as in `scanWarps`.
template <class Meanwhile = Nothing>
__device__ __forceinline__ std::size_t keptBefore(const Lookback<std::size_t>& lookback,
                                                  unsigned count, std::size_t* total,
                                                  const Meanwhile& meanwhile = {}) {
  Slot<std::size_t>* const ofWarps = sharedSlots<std::size_t, kWarps>();
  if (laneIndex() == 0) ofWarps[warpIndex()] = std::size_t{count};
  scanWarps(Plus(), lookback, Crew{.blocks = gridDim.x}, Prefix<std::size_t>::of(0), ofWarps,
            meanwhile);
  const std::size_t before = ofWarps[warpIndex()].value;
  if (blockIdx.x + 1 == gridDim.x && threadIdx.x + 1 == kThreads) *total = before + count;
  return before;
}

/// Reads the kept elements once it knows where they go, mostly from the cache.
template <bool Keeps, class Pred, Source Tested, Source In, Trivial Out>
__global__ void __launch_bounds__(kThreads)
    selectKernel(std::size_t count, Lookback<std::size_t> lookback, Pred pred, Tested tested, In in,
                 Out* out, std::size_t* positions, std::size_t* kept) {
  awaitEarlierWork();
  const Range elements = elementsOfTile({0, 0, count}, threadIndex() / kLanes);
  const PickWord picks = pickColumn<Keeps>(elements, pred, tested);
  prefetchAhead(tested, elements, count);
  const std::size_t before = keptBefore(lookback, countPicks(picks), kept);
  copyTile(picks, in, elements.begin, out + before);
  if (positions != nullptr) copyTile(picks, Counter(), elements.begin, positions + before);
}

/// For small elements that are themselves tested: those that are kept wait in shared memory.
template <bool Keeps, class Pred, Source In, Trivial Out>
__global__ void __launch_bounds__(kThreads, blocksThatFit(6))
    stagedSelectKernel(std::size_t count, Lookback<std::size_t> lookback, Pred pred, In in,
                       Out* out, std::size_t* kept) {
  awaitEarlierWork();
  const Range elements = elementsOfTile({0, 0, count}, threadIndex() / kLanes);
  Appender<Out> staged{&sharedSlots<Out, kWarps * kTileLength>()[warpIndex() * kTileLength].value};
  testRows<Keeps>(elements, pred, in, staged);
  prefetchAhead(in, elements, count);
  storeStaged(staged.out, staged.count, out + keptBefore(lookback, staged.count, kept));
}

/// Queues the picking, scan and copying of `count` elements as one kernel, which leaves at `kept`
/// how many it has put in `out`. `TestsItself` says that `tested` is `in`; otherwise it also
/// fills `positions`, unless that is null.
template <bool Keeps, bool TestsItself, class Pred, Source Tested, Source In, Trivial Out>
void select(Gpu& gpu, std::size_t count, const Pred& pred, const Tested& tested, const In& in,
            Out* out, [[maybe_unused]] std::size_t* positions, std::size_t* kept) {
  const Grid grid = warpForEachTile({0, 0, count});
  const Lookback<std::size_t> lookback(gpu, grid.blocks);
  if constexpr (TestsItself && sizeof(Out) <= sizeof(float)) {
    queueKernel(gpu, grid, stagedSelectKernel<Keeps, Pred, In, Out>, count, lookback, pred, in, out,
                kept);
  } else {
    queueKernel(gpu, grid, selectKernel<Keeps, Pred, Tested, In, Out>, count, lookback, pred,
                tested, in, out, positions, kept);
  }
}

}  // namespace mirrored::detail::cuda
