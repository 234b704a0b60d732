#pragma once

#include "mirrored/skeletons/cuda/packs.cuh"
#include "mirrored/skeletons/cuda/tiles.cuh"
#include "mirrored/skeletons/sinks.hpp"

namespace mirrored::detail::cuda {

/// Fewer elements than this get a thread each, in case the function is slow.
inline constexpr std::size_t kMinPackedMap = std::size_t{1} << 19;
/// Fewer than this get small blocks, which spread over more of the GPU.
inline constexpr std::size_t kMinFullBlockMap = std::size_t{1} << 15;

/// A function that loops over a segment gets a thread for each element at any size.
template <class... Sources>
inline constexpr bool kMapsInPacks = !kTraitsOf<Sources...>.isUneven;

/// What a thread of a large map takes: `kRows` packs, a block's width apart. A pack of the widest
/// output is at most one access, because longer ones would leave gaps in what a warp stores at
/// once.
template <std::size_t OutputBytes, std::size_t FullPack>
struct MapShape {
  static constexpr std::size_t kPack =
      lesser(FullPack, std::bit_floor(std::max<std::size_t>(kWidestAccess / OutputBytes, 1)));
  static constexpr std::size_t kRows = lesser<std::size_t>(FullPack / kPack, 4);
  static constexpr std::size_t kRowLength = kThreads * kPack;
  static constexpr std::size_t kBlockLength = kRows * kRowLength;
};

/// The first blocks take packs; each thread of the others one element before or after them.
struct MapLayout {
  std::size_t count;
  std::size_t head = 0;
  std::size_t packedBlocks = 0;
};

template <class Shape, Trivial... Each, class F, class... Rows>
__device__ __forceinline__ void mapRows(const Sinks<Each...>& out, std::size_t first, const F& f,
                                        const Rows&... rows) {
  const auto compute = [&](auto&&... arguments) {
    return out.convert(f(std::forward<decltype(arguments)>(arguments)...));
  };
  const auto results = generate<Shape::kRows>(
      [&](std::size_t row) { return applyToPacks<Shape::kPack>(compute, rows[row]...); });
  const auto store = [&](const auto& sink) {
    storeRows(
        sink.data + first, Shape::kRowLength, generate<Shape::kRows>([&](std::size_t row) {
          return generate<Shape::kPack>([&](std::size_t k) { return sink.pick(results[row][k]); });
        }));
  };
  (store(static_cast<const Each&>(out)), ...);
}

template <class Shape, class F, Trivial Out, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    mapKernel(MapLayout layout, F f, Out out, Sources... sources) {
  awaitEarlierWork();
  if constexpr (kMapsInPacks<Sources...>) {
    if (blockIdx.x < layout.packedBlocks) {
      const std::size_t first =
          layout.head + blockIdx.x * Shape::kBlockLength + threadIdx.x * Shape::kPack;
      mapRows<Shape>(out, first, f,
                     loadRows<Shape::kPack, Shape::kRows>(sources, first, Shape::kRowLength)...);
      return;
    }
  }
  const std::size_t single = (blockIdx.x - layout.packedBlocks) * blockDim.x + threadIdx.x;
  const std::size_t i =
      single < layout.head ? single : single + layout.packedBlocks * Shape::kBlockLength;
  if (i < layout.count) out.store(i, f(sources[i]...));
}

/// How many elements to skip so that packs start on a cache line; 0 if no number does.
template <Trivial T>
std::size_t headLength(const T* data) {
  constexpr std::size_t kLineBytes = 128;
  for (std::size_t head = 0; head < kLineBytes; ++head) {
    if (reinterpret_cast<std::uintptr_t>(data + head) % kLineBytes == 0) return head;
  }
  return 0;
}

template <class F, Trivial First, Trivial... Others, Source... Sources>
void map(const Launch& launch, const F& f, const Sinks<First, Others...>& out,
         const Sources&... sources) {
  constexpr std::size_t kPack =
      packLength<sizeof(typename First::Value), sizeof(typename Others::Value)...,
                 kBytesRead<Sources>...>();
  using Shape =
      MapShape<std::max({sizeof(typename First::Value), sizeof(typename Others::Value)...}), kPack>;
  const std::size_t count = launch.items.size();
  MapLayout layout{count};
  if (kMapsInPacks<Sources...> && count >= kMinPackedMap) {
    if constexpr ((kIsCoordinates<Sources> || ...)) {
      if (tryMapInTiles(launch, Tiling(coordinatesAmong(sources...), count), f, out, sources...))
        return;
    }
    layout.head = headLength(static_cast<const First&>(out).data);
    layout.packedBlocks = (count - layout.head) / Shape::kBlockLength;
  }
  const unsigned threads = count < kMinFullBlockMap ? kThreads / 4 : kThreads;
  const std::size_t singles = count - layout.packedBlocks * Shape::kBlockLength;
  queueKernel(*launch.gpu, {layout.packedBlocks + ceilDiv(singles, threads), threads},
              mapKernel<Shape, F, Sinks<First, Others...>, Sources...>, layout, f, out, sources...);
}

}  // namespace mirrored::detail::cuda
