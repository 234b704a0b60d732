#pragma once

#include "mirrored/skeletons/cuda/warp.cuh"
#include "mirrored/skeletons/sinks.hpp"

// A map with windows or boxes among its operands. A thread does a patch of elements, and reads for
// all of them before it writes: that keeps many loads in flight, and lets them share neighbours.
namespace mirrored::detail::cuda {

/// A part, cut into lines: its rows, or for a vector pieces of a block's width.
template <std::size_t Rank>
struct Sheet {
  Space<Rank> space;  ///< Its interior lies within the part.
  Range rows;
  std::size_t rowLength;
  Divisor patchesPerLine{};
};

/// How blocks are given their patches. A small launch leaves most of the GPU idle, so several
/// blocks get the same patches, and share out the slow elements at the edges.
struct Deal {
  unsigned early;  ///< So many of the last patches' blocks go first, for the edge that they have.
  unsigned shareBits;  ///< The logarithm of the number of blocks that have the same patches.

  [[nodiscard]] __device__ unsigned shares() const { return 1U << shareBits; }
  [[nodiscard]] __device__ unsigned ownShare() const { return blockIdx.x & (shares() - 1); }
  /// The number of this block's patches.
  [[nodiscard]] __device__ unsigned ownBlock() const {
    const unsigned turn = blockIdx.x >> shareBits;
    return turn - early + (turn < early ? gridDim.x >> shareBits : 0);
  }
};

/// Where a thread's patch lies in a part, if it has `Bytes` of windows and boxes at each site.
template <std::size_t Rank, std::size_t Bytes>
struct Patch {
  static constexpr std::size_t kHeight = Bytes <= 4 ? 8 : Bytes <= 16 ? 4 : Bytes <= 64 ? 2 : 1;
  static constexpr std::size_t kWidth = Bytes == 1 ? 4 : Bytes == 2 ? 2 : 1;

  MIRRORED_FN static std::size_t lineLength(const Sheet<Rank>& sheet) {
    return Rank == 1 ? kThreads * kWidth : sheet.rowLength;
  }

  __device__ static Patch ofThisThread(const Sheet<Rank>& sheet, unsigned block) {
    const std::size_t thread = std::size_t{block} * kThreads + threadIdx.x;
    const std::size_t perLine = ceilDiv(lineLength(sheet), kWidth);
    const std::size_t band = Rank == 1 ? thread / perLine : sheet.patchesPerLine.into(thread);
    return {band * kHeight, (thread - band * perLine) * kWidth};
  }

  /// The site that is `y` lines and `x` columns into the patch.
  [[nodiscard]] __device__ __forceinline__ Site<Rank> site(const Sheet<Rank>& sheet, Zone zone,
                                                           std::size_t y = 0,
                                                           std::size_t x = 0) const {
    const std::size_t rowsInLine = Rank == 1 ? lineLength(sheet) : 1;
    PerAxis base = sheet.space.template positionOf<greater<std::size_t>(Rank, 2) - 1>(column);
    base[Rank - 1] += static_cast<std::ptrdiff_t>(sheet.rows.begin + line * rowsInLine);
    return {line * lineLength(sheet) + column + (y * lineLength(sheet) + x), base, zone,
            static_cast<std::ptrdiff_t>(y * rowsInLine), static_cast<std::ptrdiff_t>(x)};
  }

  [[nodiscard]] __device__ bool isInterior(const Sheet<Rank>& sheet) const {
    return sheet.space.isInterior(site(sheet, Zone::anywhere).position()) &&
           sheet.space.isInterior(site(sheet, Zone::anywhere, kHeight - 1, kWidth - 1).position());
  }

  std::size_t line;
  std::size_t column;
};

template <class Shape, std::size_t Rank, class F, Trivial... Each, Source... Sources>
__device__ __forceinline__ void runInterior(const Shape& patch, const Sheet<Rank>& sheet,
                                            const F& f, const Sinks<Each...>& out,
                                            const Sources&... sources) {
  const auto results = generate<Shape::kHeight>([&](std::size_t y) {
    return generate<Shape::kWidth>([&](std::size_t x) {
      [[maybe_unused]] const Site<Rank> site = patch.site(sheet, Zone::interior, y, x);
      return out.convert(f(argumentOf(sources, site)...));
    });
  });
  const auto store = [&](const auto& sink) {
#pragma unroll
    for (std::size_t y = 0; y < Shape::kHeight; ++y) {
      storePack(sink.addressOf(patch.site(sheet, Zone::interior, y)),
                generate<Shape::kWidth>([&](std::size_t x) { return sink.pick(results[y][x]); }));
    }
  };
  (store(static_cast<const Each&>(out)), ...);
}

/// The warp shares out the elements of the patches of `lanes`. An edge then holds it up for one
/// slow element, not for a patch of them.
template <Zone Where, class Shape, std::size_t Rank, class F, Trivial Out, Source... Sources>
__device__ __forceinline__ void runEdges(unsigned lanes, Deal deal, const Shape& patch,
                                         const Sheet<Rank>& sheet, const F& f, const Out& out,
                                         const Sources&... sources) {
  const auto patches = static_cast<unsigned>(__popc(lanes));
  const unsigned elements = patches * Shape::kHeight * Shape::kWidth;
#pragma unroll 1
  for (unsigned k = deal.ownShare() * kLanes + laneIndex(); k - laneIndex() < elements;
       k += deal.shares() * kLanes) {
    const unsigned lane =
        lanes == kAllLanes ? laneIndex() : __fns(lanes, 0, static_cast<int>(k % patches + 1));
    const Shape owner = fromLane(patch, lane);
    const Shape element{owner.line + k / patches / Shape::kWidth,
                        owner.column + k / patches % Shape::kWidth};
    if (k >= elements || element.column >= Shape::lineLength(sheet)) continue;
    const Site<Rank> site = element.site(sheet, Where);
    if (site.base[Rank - 1] >= static_cast<std::ptrdiff_t>(sheet.rows.end)) continue;
    out.from(site).store(0, f(argumentOf(sources, site)...));
  }
}

template <class Shape, std::size_t Rank, class F, Trivial Out, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    gridKernel(Sheet<Rank> sheet, Deal deal, F f, Out out, Sources... sources) {
  const auto patch = Shape::ofThisThread(sheet, deal.ownBlock());
  const bool isInterior = patch.isInterior(sheet);
  const unsigned edges = __ballot_sync(kAllLanes, !isInterior);
  awaitEarlierWorkAndAdmitNext();
  if (isInterior && deal.ownShare() + 1 == deal.shares())
    runInterior(patch, sheet, f, out, sources...);
  if (edges == 0) return;
  // On the rim, each read chooses among values, which is no gain for large ones.
  if constexpr (Shape::kHeight > 1) {
    if (sheet.space.hasOnlyRim)
      return runEdges<Zone::rim>(edges, deal, patch, sheet, f, out, sources...);
  }
  runEdges<Zone::anywhere>(edges, deal, patch, sheet, f, out, sources...);
}

/// Queues a launch whose items are rows of `space`.
template <std::size_t Rank, class F, Trivial Out, Source... Sources>
void gridMap(const Launch& launch, const Space<Rank>& space, const F& f, const Out& out,
             const Sources&... sources) {
  constexpr std::size_t kBlocksAtOnce = 1024;
  using Shape = Patch<Rank, kTraitsOf<Sources...>.siteBytes>;
  Sheet<Rank> sheet{space, launch.items, space.rowLength()};
  std::ptrdiff_t& end = sheet.space.interiorEnd[Rank - 1];
  end = lesser(end, static_cast<std::ptrdiff_t>(sheet.rows.end));
  const std::size_t line = Shape::lineLength(sheet);
  const std::size_t perLine = ceilDiv(line, Shape::kWidth);
  sheet.patchesPerLine = Divisor(perLine);
  const std::size_t patchRows = ceilDiv(sheet.rows.size() * sheet.rowLength, Shape::kHeight * line);
  const std::size_t blocks = ceilDiv(patchRows * perLine, kThreads);
  const std::size_t shares = std::clamp<std::size_t>(
      kBlocksAtOnce / greater<std::size_t>(blocks, 1), 1, Shape::kHeight * Shape::kWidth);
  const Deal deal{static_cast<unsigned>(lesser(ceilDiv(perLine, kThreads) + 1, blocks)),
                  static_cast<unsigned>(std::bit_width(shares) - 1)};
  queueKernel(*launch.gpu, blocks << deal.shareBits, gridKernel<Shape, Rank, F, Out, Sources...>,
              sheet, deal, f, out, sources...);
}

}  // namespace mirrored::detail::cuda
