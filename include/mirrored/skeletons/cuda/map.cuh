#pragma once

#include "mirrored/skeletons/cuda/packs.cuh"
#include "mirrored/skeletons/cuda/tiles.cuh"

namespace mirrored::detail::cuda {

/// Fewer elements than this get a thread each, in case the function is slow.
inline constexpr std::size_t kMinPackedMap = std::size_t{1} << 19;

/// The first threads take a pack each; the others one element before or after the packs.
struct MapLayout {
  std::size_t count;
  std::size_t head = 0;
  std::size_t packs = 0;
};

template <std::size_t N, Trivial... Each, class F, class... Packs>
__device__ __forceinline__ void mapPack(const Sinks<Each...>& out, std::size_t first, const F& f,
                                        const Packs&... packs) {
  const auto results = applyToPacks<N>(f, packs...);
  const auto store = [&](const auto& sink) {
    storePack(sink.data + first, generate<N>([&](std::size_t k) { return sink.pick(results[k]); }));
  };
  (store(static_cast<const Each&>(out)), ...);
}

template <std::size_t N, class F, Trivial Out, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    mapKernel(MapLayout layout, F f, Out out, Sources... sources) {
  const std::size_t thread = threadIndex();
  if (thread < layout.packs) {
    const std::size_t first = layout.head + thread * N;
    mapPack<N>(out, first, f, loadPack<N>(sources, first)...);
    return;
  }
  const std::size_t single = thread - layout.packs;
  const std::size_t i = single < layout.head ? single : single + layout.packs * N;
  if (i < layout.count) out.store(i, f(sources[i]...));
}

/// How many elements to skip so that packs start on a full access; 0 if no number does.
template <Trivial T>
std::size_t headLength(const T* data, std::size_t packLength) {
  for (std::size_t head = 0; head < packLength; ++head) {
    if (reinterpret_cast<std::uintptr_t>(data + head) % kWidestAccess == 0) return head;
  }
  return 0;
}

template <class F, Trivial First, Trivial... Others, Source... Sources>
void map(const Part& part, const F& f, const Sinks<First, Others...>& out,
         const Sources&... sources) {
  constexpr std::size_t kPack =
      packLength<sizeof(typename First::Value), sizeof(typename Others::Value)...,
                 kBytesRead<Sources>...>();
  const std::size_t count = part.items.size();
  MapLayout layout{count};
  if (count >= kMinPackedMap) {
    if constexpr ((kIsCoordinates<Sources> || ...)) {
      if (tryMapInTiles(part, Tiling(coordinatesAmong(sources...), count), f, out, sources...))
        return;
    }
    layout.head = headLength(static_cast<const First&>(out).data, kPack);
    layout.packs = (count - layout.head) / kPack;
  }
  launch(*part.gpu, ceilDiv(count - layout.packs * (kPack - 1), kThreads),
         mapKernel<kPack, F, Sinks<First, Others...>, Sources...>, layout, f, out, sources...);
}

}  // namespace mirrored::detail::cuda
