#pragma once

#include "mirrored/skeletons/cpu/basics.hpp"
#include "mirrored/skeletons/sources.hpp"

namespace mirrored::detail::cpu {

// The arguments are copies, so that the compiler knows that no store changes them.
template <class F, Trivial Out, Source... Sources>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void mapChunk(Range chunk, const F f, const Out out, const Sources... sources) {
#pragma omp simd
  for (std::size_t i = chunk.begin; i < chunk.end; ++i) out.store(i, f(sources[i]...));
}

template <class F, Trivial Out, Source... Sources>
void map(std::size_t count, const F& f, const Out& out, const Sources&... sources) {
  forEachChunk(count, [&](std::size_t, Range chunk) { mapChunk(chunk, f, out, sources...); });
}

}  // namespace mirrored::detail::cpu
