#pragma once

#include "mirrored/skeletons/cuda/lookback.cuh"
#include "mirrored/skeletons/cuda/scan_tile.cuh"

// One pass. Each lane takes a run of consecutive packs. Values climb the tree through packs, lanes,
// warps and tiles, and prefixes come down it again.

namespace mirrored::detail::cuda {

/// Scans `N` consecutive values for each lane of a warp.
template <Trivial Acc, std::size_t N>
struct WarpScan {
  Pack<Acc, N> values;
  /// The largest subtree that ends with this lane; in the last lane, the whole tree.
  Slot<Acc> node;

  template <class Op>
  __device__ __forceinline__ static WarpScan climb(const Op& op, const Pack<Acc, N>& values) {
    Slot<Acc> node = treeOf<N>(op, values);
#pragma unroll
    for (unsigned span = 1; span < kLanes; span *= 2) {
      const Acc left = fromLeft(node.value, span);
      if ((laneIndex() + 1) % (2 * span) == 0) node = op(left, node.value);
    }
    return {values, node};
  }

  /// Calls `emit(k, prefix)` for this lane's values, given what precedes the warp's.
  template <class Op, class Emit>
  __device__ __forceinline__ void descend(const Op& op, const Prefix<Acc>& start,
                                          const Emit& emit) const {
    const unsigned end = laneIndex() + 1;
    const unsigned length = end & (0U - end);
    Slot<Acc> upToEnd = end == length ? start.then(op, node.value).slot : node;
#pragma unroll
    for (unsigned span = kLanes / 4; span > 0; span /= 2) {
      const Acc left = fromLeft(upToEnd.value, span);
      if (length == span && end != span) upToEnd = op(left, upToEnd.value);
    }
    Prefix<Acc> before = Prefix<Acc>::of(fromLeft(upToEnd.value, 1));
    if (end == 1) before = start;
    spread<N>(op, before, values, emit);
  }
};

}  // namespace mirrored::detail::cuda

/// @cond
template <class Acc, std::size_t N>
inline constexpr bool mirrored::kCopiesAsBytes<mirrored::detail::cuda::WarpScan<Acc, N>> = true;
/// @endcond

namespace mirrored::detail::cuda {

struct Nothing {
  __device__ void operator()() const {}
};

/// Replaces the values of a tile's warps by what precedes each of them. All threads call it. They
/// run `meanwhile` between the posting of their tile's value and the wait for the others.
template <Trivial Acc, class Op, class Meanwhile = Nothing>
__device__ __forceinline__ void scanWarps(const Op& op, const Lookback<Acc>& lookback,
                                          const Crew& crew, const Prefix<Acc>& carry,
                                          Slot<Acc>* ofWarps, const Meanwhile& meanwhile = {}) {
  Slot<Acc>* const nodes = sharedSlots<Acc, Lookback<Acc>::kMaxNodes>();
  Slot<WarpScan<Acc, 1>> scan;
  __syncthreads();
  if (warpIndex() == Lookback<Acc>::kLevels) {
    scan = WarpScan<Acc, 1>::climb(op, {{ofWarps[lesser(laneIndex(), kWarps - 1)].value}});
    lookback.post(op, crew, fromLane(scan.value.node, kWarps - 1));
  }
  meanwhile();
  if (warpIndex() < Lookback<Acc>::kLevels) lookback.gather(op, crew, warpIndex(), nodes);
  __syncthreads();
  if (warpIndex() == Lookback<Acc>::kLevels) {
    scan.value.descend(op, Lookback<Acc>::prefix(op, crew, carry, nodes),
                       [&](std::size_t /*k*/, const Prefix<Acc>& prefix) {
                         if (laneIndex() < kWarps) ofWarps[laneIndex()] = prefix.slot;
                       });
  }
  __syncthreads();
}

template <Trivial Acc, Trivial Out, bool Exclusive, class Op, Source S>
__global__ void __launch_bounds__(kThreads, blocksThatFit(ScanTile<Acc, Out, S>::kBlocksWanted))
    scanKernel(Crews crews, Lookback<Acc> lookback, ScanTarget<Acc, Out, Exclusive> target,
               Op userOp, S source) {
  awaitEarlierWork();
  using Tile = ScanTile<Acc, Out, S>;
  const Sealed<Acc, Op> op{userOp};
  const Crew crew = crews.ofThisBlock();
  Tile tile(crews.leavesOfThisBlock(crew));
  tile.load(source);
  if (blockIdx.x + Tile::kPrefetchAhead + 1 < crew.firstBlock + crew.blocks) tile.prefetch(source);

  const auto lanes = WarpScan<Acc, Tile::kRun>::climb(op, generate<Tile::kRun>([&](std::size_t k) {
                                                        return treeOf<Tile::kPack>(op, tile.get(k));
                                                      }));
  Slot<Acc>* const ofWarps = sharedSlots<Acc, kWarps>();
  if (laneIndex() == kLanes - 1) ofWarps[warpIndex()] = lanes.node;

  const Prefix<Acc> carry = target.prefixOf(crew.subtree, crew.ordinal);
  scanWarps(op, lookback, crew, carry, ofWarps);

  const bool isFirst = blockIdx.x == crew.firstBlock && warpIndex() == 0;
  lanes.descend(op, {ofWarps[warpIndex()], carry.present || !isFirst},
                [&](std::size_t k, const Prefix<Acc>& beforePack) {
                  const auto values = tile.get(k);
                  Pack<Slot<Acc>, Tile::kPack> results;
                  spread<Tile::kPack>(op, beforePack, values,
                                      [&](std::size_t j, const Prefix<Acc>& before) {
                                        results.items[j] = target.resultOf(op, before, values[j]);
                                      });
                  tile.set(k, bitCast<typename Tile::Values>(results));
                });
  tile.store(target.out);
}

template <Trivial Acc, Trivial Out, bool Exclusive, class Op, Source S>
void scan(const Launch& launch, const ScanTarget<Acc, Out, Exclusive>& target, const Op& op,
          const S& source) {
  const Crews crews(launch, ScanTile<Acc, Out, S>::kLength);
  const std::size_t blocks = crews.blockCount();
  queueKernel(*launch.gpu, blocks, scanKernel<Acc, Out, Exclusive, Op, S>, crews,
              Lookback<Acc>(*launch.gpu, blocks), target, op, source);
}

}  // namespace mirrored::detail::cuda
