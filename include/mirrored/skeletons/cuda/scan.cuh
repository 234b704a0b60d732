#pragma once

#include "mirrored/skeletons/cuda/lookback.cuh"

// One pass. A block's tile is rows of a pack for each lane. Values climb the tree through lanes,
// rows and tiles, and prefixes come down it again. Past the end of the input the last element is
// repeated, which changes nothing that is stored.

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
    const Prefix<Acc> left = Prefix<Acc>::of(fromLeft(upToEnd.value, 1));
    spread<N>(op, end == 1 ? start : left, values, emit);
  }
};

template <Trivial Acc, Trivial Out, Source S>
struct ScanTile {
  static constexpr std::size_t kPack = packLength<sizeof(Acc), sizeof(Out), kBytesRead<S>>();
  static constexpr std::size_t kRows = kPack * sizeof(Acc) <= 16 && kPack <= 4 ? 8
                                       : sizeof(Acc) <= 64                     ? 4
                                                                               : 1;
  static constexpr std::size_t kAllRows = kWarps * kRows;
  static constexpr std::size_t kLength = kAllRows * kLanes * kPack;
  using Row = WarpScan<Acc, kPack>;

  Range leaves;

  [[nodiscard]] __device__ std::size_t firstOf(std::size_t row) const {
    return leaves.begin + ((warpIndex() * kRows + row) * kLanes + laneIndex()) * kPack;
  }

  [[nodiscard]] __device__ __forceinline__ Pack<Pack<Acc, kPack>, kRows> load(
      const S& source) const {
    const auto convert = [](const auto& value) { return static_cast<Acc>(value); };
    if (leaves.size() == kLength) {
      return generate<kRows>([&](std::size_t row) {
        return applyToPacks<kPack>(convert, loadPack<kPack>(source, firstOf(row)));
      });
    }
    return generate<kRows>([&](std::size_t row) {
      return generate<kPack>(
          [&](std::size_t k) { return convert(source[lesser(firstOf(row) + k, leaves.end - 1)]); });
    });
  }

  __device__ __forceinline__ void store(Out* out, std::size_t row,
                                        const Pack<Out, kPack>& results) const {
    if (leaves.size() == kLength) return storePack(out + firstOf(row), results);
#pragma unroll
    for (std::size_t k = 0; k < kPack; ++k) {
      if (firstOf(row) + k < leaves.end) new (out + firstOf(row) + k) Out(results[k]);
    }
  }
};

/// Replaces the values of a tile's rows by what precedes each of them. All threads call it.
template <std::size_t Rows, Trivial Acc, class Op>
__device__ __forceinline__ void scanRows(const Op& op, const Lookback<Acc>& lookback,
                                         const Crew& crew, const Prefix<Acc>& carry,
                                         Slot<Acc>* rows) {
  constexpr std::size_t kEach = (Rows + kLanes - 1) / kLanes;
  Slot<Acc>* const nodes = sharedSlots<Acc, Lookback<Acc>::kMaxNodes>();
  Slot<WarpScan<Acc, kEach>> scan;
  __syncthreads();
  if (warpIndex() < Lookback<Acc>::kLevels) {
    lookback.gather(op, crew, warpIndex(), nodes);
  } else {
    scan =
        WarpScan<Acc, kEach>::climb(op, generate<kEach>([&](std::size_t k) {
                                      return rows[lesser(laneIndex() * kEach + k, Rows - 1)].value;
                                    }));
    lookback.post(op, crew, fromLane(scan.value.node, Rows / kEach - 1));
  }
  __syncthreads();
  if (warpIndex() == Lookback<Acc>::kLevels) {
    scan.value.descend(op, Lookback<Acc>::prefix(op, crew, carry, nodes),
                       [&](std::size_t k, const Prefix<Acc>& prefix) {
                         if (laneIndex() * kEach + k < Rows)
                           rows[laneIndex() * kEach + k] = prefix.slot;
                       });
  }
  __syncthreads();
}

template <Trivial Acc, Trivial Out, class Op, Source S>
__global__ void __launch_bounds__(kThreads)
    scanKernel(Crews crews, Lookback<Acc> lookback, ScanTarget<Acc, Out> target, Op userOp,
               S source) {
  using Tile = ScanTile<Acc, Out, S>;
  const Sealed<Acc, Op> op{userOp};
  const Crew crew = crews.ofThisBlock();
  const Tile tile{crews.leavesOfThisBlock(crew)};
  Slot<Acc>* const ofRows = sharedSlots<Acc, Tile::kAllRows>();

  const auto values = tile.load(source);
  const auto rows = generate<Tile::kRows>([&](std::size_t row) {
    const auto scan = Tile::Row::climb(op, values[row]);
    if (laneIndex() == kLanes - 1) ofRows[warpIndex() * Tile::kRows + row] = scan.node;
    return scan;
  });

  const Prefix<Acc> carry = target.prefixOf(crew.subtree, crew.ordinal);
  scanRows<Tile::kAllRows>(op, lookback, crew, carry, ofRows);

  const bool startsBare = !carry.present && blockIdx.x == crew.firstBlock && warpIndex() == 0;
#pragma unroll
  for (std::size_t row = 0; row < Tile::kRows; ++row) {
    Pack<Slot<Out>, Tile::kPack> results;
    const Prefix<Acc> start{ofRows[warpIndex() * Tile::kRows + row], row != 0 || !startsBare};
    rows[row].descend(op, start, [&](std::size_t k, const Prefix<Acc>& prefix) {
      results.items[k] = target.resultOf(op, prefix, rows[row].values[k]);
    });
    tile.store(target.out, row, bitCast<Pack<Out, Tile::kPack>>(results));
  }
}

template <Trivial Acc, Trivial Out, class Op, Source S>
void scan(const Part& part, const ScanTarget<Acc, Out>& target, const Op& op, const S& source) {
  const Crews crews(part, ScanTile<Acc, Out, S>::kLength);
  const std::size_t blocks = crews.blockCount();
  launch(*part.gpu, blocks, scanKernel<Acc, Out, Op, S>, crews, Lookback<Acc>(*part.gpu, blocks),
         target, op, source);
}

}  // namespace mirrored::detail::cuda
