#pragma once

#include "mirrored/skeletons/cuda/basics.cuh"
#include "mirrored/skeletons/sources.hpp"

// A map over a grid's coordinates gives each block a square of the last two axes. Coordinates then
// cost no division for each element, and what the function reads near them stays in the cache.

namespace mirrored::detail::cuda {

inline constexpr unsigned kRowsPerThread = 4;
inline constexpr unsigned kTileSide = kLanes;
static_assert(kTileSide == kWarps * kRowsPerThread);

template <class S>
inline constexpr bool kIsCoordinates = false;
template <std::size_t Rank>
inline constexpr bool kIsCoordinates<CoordinateCounter<Rank>> = true;

template <Source First, Source... Others>
auto coordinatesAmong(const First& first, const Others&... others) {
  if constexpr (kIsCoordinates<First>) {
    return first;
  } else {
    return coordinatesAmong(others...);
  }
}

/// Extents whose last two are counted in tiles.
template <std::size_t Rank>
  requires(Rank >= 2)
std::array<std::size_t, Rank> inTiles(std::array<std::size_t, Rank> extents) {
  for (const std::size_t axis : {Rank - 2, Rank - 1})
    extents[axis] = ceilDiv(extents[axis], kTileSide);
  return extents;
}

/// The tiles that cover the rows of a part.
template <std::size_t Rank>
  requires(Rank >= 2)
struct Tiling {
  Tiling(const CoordinateCounter<Rank>& elements, std::size_t count)
      : elements(elements), count(count), tiles(inTiles(elements.extents)) {
    tiles.start = firstTileInRowOf(0);
    blocks = firstTileInRowOf(count - 1) + tiles.extents[Rank - 1] - tiles.start;
  }

  /// Narrow grids and ragged parts would leave too many threads idle.
  [[nodiscard]] bool isWellFilled() const {
    return blocks * kTileSide * kTileSide <= count + count / 2;
  }
  /// Otherwise neighbouring tiles share cache lines, which costs bandwidth.
  [[nodiscard]] bool isAligned() const { return elements.extents[Rank - 1] % kTileSide == 0; }

  CoordinateCounter<Rank> elements;
  std::size_t count;
  CoordinateCounter<Rank> tiles;
  std::size_t blocks = 0;

 private:
  [[nodiscard]] std::size_t firstTileInRowOf(std::size_t i) const {
    std::array<std::size_t, Rank> position = elements[i];
    position[Rank - 2] /= kTileSide;
    position[Rank - 1] = 0;
    return tiles.indexOf(position) + tiles.start;
  }
};

template <std::size_t Rank, class F, Trivial Out, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    tileKernel(Tiling<Rank> tiling, F f, Out out, Sources... sources) {
  awaitEarlierWork();
  const std::size_t height = tiling.elements.extents[Rank - 2];
  const std::size_t width = tiling.elements.extents[Rank - 1];
  std::array<std::size_t, Rank> top = tiling.tiles[blockIdx.x];
  top[Rank - 2] = top[Rank - 2] * kTileSide + warpIndex();
  top[Rank - 1] = top[Rank - 1] * kTileSide + laneIndex();
  if (top[Rank - 1] >= width) return;

  const std::size_t first = tiling.elements.indexOf(top);
  const auto index = [&](std::size_t k) { return first + k * kWarps * width; };
  const auto inPart = [&](std::size_t k) {
    return top[Rank - 2] + k * kWarps < height && index(k) < tiling.count;
  };
  const auto positionOf = [&](std::size_t k) {
    std::array<std::size_t, Rank> position = top;
    position[Rank - 2] += k * kWarps;
    return position;
  };
  if (inPart(0) && inPart(kRowsPerThread - 1)) {
    // No store comes between the reads, so that they are in flight together.
    const auto positions = generate<kRowsPerThread>(positionOf);
    const auto results = generate<kRowsPerThread>([&](std::size_t k) {
      return out.convert(f(argumentOf(sources, Spot<Rank>{index(k), positions[k]})...));
    });
#pragma unroll
    for (unsigned k = 0; k < kRowsPerThread; ++k) out.store(index(k), results[k]);
    return;
  }
#pragma unroll 1
  for (unsigned k = 0; k < kRowsPerThread; ++k) {
    if (inPart(k))
      out.store(index(k), f(argumentOf(sources, Spot<Rank>{index(k), positionOf(k)})...));
  }
}

/// Queues the map in tiles, if that pays.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
bool tryMapInTiles(const Launch& launch, const Tiling<Rank>& tiling, const F& f, const Out& out,
                   const Sources&... sources) {
  if (!tiling.isWellFilled() || !(tiling.isAligned() || launch.samples)) return false;
  queueKernel(*launch.gpu, tiling.blocks, tileKernel<Rank, F, Out, Sources...>, tiling, f, out,
              sources...);
  return true;
}

}  // namespace mirrored::detail::cuda
