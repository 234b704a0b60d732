#pragma once

#include "mirrored/algorithms/tally.hpp"
#include "mirrored/skeletons/cuda/packs.cuh"
#include "mirrored/skeletons/cuda/tiles.cuh"

// The orders in which the threads of a tally take its values. A table is the same in any.

namespace mirrored::detail::cuda {

template <class All>
concept AnyAddends = std::unsigned_integral<typename All::Word>;

inline constexpr unsigned kTallyThreads = 1024;
inline constexpr unsigned kTallyBatch = 8;

/// Hands `add` the addends of some `values`, of which a block takes a batch at every `stride`.
template <unsigned Threads, bool Holds, AnyAddends All, class Add>
__device__ __forceinline__ void addInBatches(const All& addends, Range values, std::size_t stride,
                                             const Add& add) {
  typename All::Pending pending;
  constexpr std::size_t kPack = 4;
  constexpr std::size_t kRows = kTallyBatch / kPack;
  constexpr std::size_t kRowLength = Threads * kPack;
  const auto& inputs = addends.inputs;
  std::size_t batch = values.begin;
  for (; batch + kRows * kRowLength <= values.end; batch += stride) {
    const std::size_t first = batch + threadIdx.x * kPack;
    const auto placeOf = [&](std::size_t k) { return first + k / kPack * kRowLength + k % kPack; };
    const auto rows = loadRows<kPack, kRows>(inputs.values, first, kRowLength);
    const auto entries = [&] {
      if constexpr (decltype(addends.inputs)::kInRows) {
        return generate<kTallyBatch>([&](std::size_t k) {
          return inputs.entryOf(inputs.index[inputs.itemOf(placeOf(k))],
                                rows[k / kPack][k % kPack]);
        });
      } else {
        const auto bins = loadRows<kPack, kRows>(inputs.index, first, kRowLength);
        return generate<kTallyBatch>([&](std::size_t k) {
          return inputs.entryOf(bins[k / kPack][k % kPack], rows[k / kPack][k % kPack]);
        });
      }
    }();
#pragma unroll
    for (std::size_t k = 0; k < kTallyBatch; ++k)
      addends.template take<Holds>(placeOf(k), entries[k], pending, add);
  }
#pragma unroll 1
  for (std::size_t i = batch + threadIdx.x; i < values.end; i += Threads)
    addends.template take<Holds>(i, inputs[i], pending, add);
  pending.flush(add);
}

/// The blocks take batches of consecutive values in turn.
struct InBatches {
  static constexpr std::size_t kLeastForABlock = std::size_t{kTallyBatch} * kTallyThreads;

  std::size_t count = 0;

  /// Prepares for `values` in all, among some blocks. Returns whether it suits them.
  bool divide(std::size_t values, unsigned /*blocks*/) {
    count = values;
    return true;
  }

  template <bool Holds, AnyAddends All, class Add>
  __device__ __forceinline__ void walk(const All& addends, const Add& add) const {
    addInBatches<kTallyThreads, Holds>(addends, {blockIdx.x * kLeastForABlock, count},
                                       gridDim.x * kLeastForABlock, add);
  }
};

/// The blocks take bricks of a whole grid in turn: a square of the last two axes, a few deep. What
/// a sampler reads near those coordinates then stays in the cache.
template <std::size_t Rank>
  requires(Rank >= 2)
class InBricks {
 public:
  static_assert(kTallyThreads == kTileSide * kTileSide);

  static constexpr std::size_t kLeastForABlock = kTallyThreads;

  explicit InBricks(const CoordinateCounter<Rank>& elements)
      : elements_(elements), bricks_(elements) {}

  /// Makes the bricks no deeper than gives each block one. It suits `count` values if they are all
  /// of the grid, and either leave few threads idle or are few.
  bool divide(std::size_t count, unsigned blocks) {
    std::array<std::size_t, Rank> extents = inTiles(elements_.extents);
    const std::size_t tiles = volumeOf(extents);
    depth_ = lesser(ceilDiv(tiles, blocks), kMostDepth);
    extents[kDeepAxis] = ceilDiv(extents[kDeepAxis], depth_);
    bricks_ = CoordinateCounter<Rank>(extents);
    brickCount_ = volumeOf(extents);
    return count == volumeOf(elements_.extents) &&
           (brickCount_ * depth_ * kTallyThreads <= 2 * count ||
            tiles <= std::size_t{kTogether} * blocks);
  }

  template <bool Holds, AnyAddends All, class Add>
  __device__ __forceinline__ void walk(const All& addends, const Add& add) const {
    typename All::Pending pending;
    const auto& extents = elements_.extents;
    const std::size_t plane = extents[Rank - 2] * extents[Rank - 1];
    for (std::size_t brick = blockIdx.x; brick < brickCount_; brick += gridDim.x) {
      std::array<std::size_t, Rank> top = bricks_[brick];
      top[kDeepAxis] *= depth_;
      top[Rank - 2] = top[Rank - 2] * kTileSide + warpIndex();
      top[Rank - 1] = top[Rank - 1] * kTileSide + laneIndex();
      if (top[Rank - 2] >= extents[Rank - 2] || top[Rank - 1] >= extents[Rank - 1]) continue;
      const std::size_t first = elements_.indexOf(top);
      const auto entryAt = [&](std::size_t layer) {
        Spot<Rank> spot{first + layer * plane, top};
        spot.coordinates[kDeepAxis] += layer;
        return addends.inputs.entryOf(argumentOf(addends.inputs.index, spot),
                                      argumentOf(addends.inputs.values, spot));
      };
      const auto depth = static_cast<unsigned>(lesser(depth_, extents[kDeepAxis] - top[kDeepAxis]));
      unsigned layer = 0;
      for (; layer + kTogether <= depth; layer += kTogether) {
        const auto entries = generate<kTogether>([&](std::size_t k) { return entryAt(layer + k); });
#pragma unroll
        for (unsigned k = 0; k < kTogether; ++k)
          addends.template take<Holds>(0, entries[k], pending, add);
      }
#pragma unroll 1
      for (; layer < depth; ++layer) addends.template take<Holds>(0, entryAt(layer), pending, add);
    }
    pending.flush(add);
  }

 private:
  static constexpr std::size_t kDeepAxis = Rank == 2 ? 0 : Rank - 3;
  static constexpr std::size_t kMostDepth = Rank == 2 ? 1 : 16;
  static constexpr unsigned kTogether = 4;

  static std::size_t volumeOf(const std::array<std::size_t, Rank>& extents) {
    std::size_t volume = 1;
    for (const std::size_t extent : extents) volume *= extent;
    return volume;
  }

  CoordinateCounter<Rank> elements_;
  CoordinateCounter<Rank> bricks_;
  std::size_t brickCount_ = 0;
  std::size_t depth_ = 1;
};

}  // namespace mirrored::detail::cuda
