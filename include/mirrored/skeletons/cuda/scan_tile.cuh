#pragma once

#include "mirrored/skeletons/cuda/packs.cuh"
#include "mirrored/skeletons/cuda/shared_runs.cuh"

namespace mirrored::detail::cuda {

/// The elements that a block scans. They wait in shared memory, which lets more blocks run at once
/// than registers would, and gives each lane a consecutive run although accesses are coalesced.
/// Past the end of the input the last element is repeated, which changes nothing that is stored.
template <Trivial Acc, Trivial Out, Source S>
class ScanTile {
 public:
  static constexpr std::size_t kPack = packLength<sizeof(Acc), sizeof(Out), kBytesRead<S>>();
  using Values = Pack<Acc, kPack>;
  /// The packs of one lane: up to 128 bytes.
  static constexpr std::size_t kRun =
      std::bit_floor(std::clamp<std::size_t>(128 / sizeof(Values), 1, 8));
  /// How many blocks should fit on a multiprocessor, to cover for those that wait. Larger
  /// values need their registers, so 0 leaves it to the compiler.
  static constexpr int kBlocksWanted = kRun == 1 || sizeof(Acc) > 12 ? 0 : sizeof(Acc) == 4 ? 6 : 5;
  static constexpr std::size_t kLength = kThreads * kRun * kPack;
  /// How many tiles ahead `prefetch` reads.
  static constexpr std::size_t kPrefetchAhead = 128;

  __device__ explicit ScanTile(Range leaves) : leaves_(leaves) {}

  __device__ __forceinline__ void load(const S& source) {
    const auto convert = [](const auto& value) { return static_cast<Acc>(value); };
    if (leaves_.size() == kLength) {
      // Row by row, which leaves the compiler free to hold fewer in registers at once.
      const auto packs = generate<kRun>(
          [&](std::size_t row) { return loadRows<kPack, 1>(source, firstOf(row), 0); });
#pragma unroll
      for (std::size_t row = 0; row < kRun; ++row)
        put(inRow(row), applyToPacks<kPack>(convert, packs[row][0]));
    } else {
#pragma unroll 2
      for (std::size_t row = 0; row < kRun; ++row) {
        put(inRow(row), generate<kPack>([&](std::size_t k) {
              return convert(source[lesser(firstOf(row) + k, leaves_.end - 1)]);
            }));
      }
    }
    __syncwarp();
  }

  /// Starts bringing a later tile into the cache, so that memory stays busy while blocks wait.
  __device__ void prefetch([[maybe_unused]] const S& source) const {
    if constexpr (kBytesRead<S> != 0) {
      const std::size_t i = leaves_.begin + kPrefetchAhead * kLength + threadIdx.x * kRun * kPack;
      prefetchLine(source.data + i);
    }
  }

  /// Pack `k` of this lane's run.
  [[nodiscard]] __device__ __forceinline__ Values get(std::size_t k) { return take(inRun(k)); }
  __device__ __forceinline__ void set(std::size_t k, const Values& values) {
    put(inRun(k), values);
  }

  __device__ __forceinline__ void store(Out* out) {
    const auto convert = [](const Acc& value) { return detail::convertTo<Out>(value); };
    __syncwarp();
    if constexpr (kRun > 1 && std::same_as<Acc, Out> && Wide::kWidth == kWidestAccess) {
      if (leaves_.size() == kLength) return Runs::storeTo(out + leaves_.begin);
    }
#pragma unroll
    for (std::size_t row = 0; row < kRun; ++row) {
      const Pack<Out, kPack> results = applyToPacks<kPack>(convert, take(inRow(row)));
      if (firstOf(row) + kPack <= leaves_.end) {
        storePack(out + firstOf(row), results);
        continue;
      }
#pragma unroll
      for (std::size_t k = 0; k < kPack; ++k) {
        if (firstOf(row) + k < leaves_.end)
          new (out + firstOf(row) + k) Out(detail::copyOf(results[k]));
      }
    }
  }

 private:
  using Wide = Accesses<Acc, kPack>;
  using Cell = typename Wide::Words;
  using Runs = SharedRuns<typename Wide::Word, kRun * Wide::kCount>;

  // Packs are numbered within the tile.
  __device__ static unsigned inRow(std::size_t row) {
    return static_cast<unsigned>((warpIndex() * kRun + row) * kLanes + laneIndex());
  }
  __device__ static unsigned inRun(std::size_t k) {
    return static_cast<unsigned>(threadIdx.x * kRun + k);
  }
  [[nodiscard]] __device__ std::size_t firstOf(std::size_t row) const {
    return leaves_.begin + inRow(row) * kPack;
  }

  __device__ __forceinline__ Cell& cell([[maybe_unused]] unsigned pack) {
    if constexpr (kRun == 1) {
      return only_;
    } else {
      return *reinterpret_cast<Cell*>(Runs::word(pack * Wide::kCount));
    }
  }

  __device__ __forceinline__ void put(unsigned pack, const Values& values) {
    cell(pack) = bitCast<Cell>(values);
  }
  __device__ __forceinline__ Values take(unsigned pack) {
    return bitCast<Values>(Cell(cell(pack)));
  }

  Range leaves_;
  Cell only_;  // a run of one pack needs no shared memory
};

}  // namespace mirrored::detail::cuda
