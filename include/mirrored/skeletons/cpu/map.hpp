#pragma once

#include "mirrored/skeletons/cpu/basics.hpp"
#include "mirrored/skeletons/sinks.hpp"

// No loop round a user's function has `omp simd` or `ivdep`. They promise that iterations share no
// memory, which is false once a function with a local array has been inlined.

namespace mirrored::detail::cpu {

/// The size of a SIMD register. Results that fill several are stored out of order, which slows a
/// stream from memory by a tenth.
inline constexpr std::size_t kVectorBytes =
#ifdef __AVX__
    32;
#else
    16;
#endif

/// `Length` results for one output, on the stack.
template <Trivial Sink, std::size_t Length>
struct StagedResults {
  template <class Result>
  MIRRORED_DETAIL_INLINE void put(std::size_t k, const Result& result) {
    new (&values[k].value) typename Sink::Value(Sink::pick(result));
  }

  MIRRORED_DETAIL_INLINE void storeTo(const Sink& sink, std::size_t first) const {
    for (std::size_t k = 0; k < Length; ++k)
      new (sink.data + first + k) typename Sink::Value(detail::copyOf(values[k].value));
  }

  Slot<typename Sink::Value> values[Length];
};

/// The same for all the outputs.
template <std::size_t Length, Trivial... Each>
struct AllStagedResults : StagedResults<Each, Length>... {};

/// For each i of `range`, stores the result that `compute(i, store)` hands to `store`. A few
/// results at a time go to the stack first, where the compiler can see that they change no input,
/// and so is free to use SIMD instructions.
template <Trivial... Each, std::copy_constructible Compute>
MIRRORED_DETAIL_INLINE void storeEach(const Sinks<Each...>& out, Range range,
                                      const Compute& compute) {
  constexpr std::size_t kWidest = std::max({sizeof(typename Each::Value)...});
  constexpr std::size_t kLength =
      std::max<std::size_t>(kVectorBytes / std::min({sizeof(typename Each::Value)...}), 4);
  if constexpr (kWidest <= sizeof(double)) {
    for (; range.size() >= kLength; range.begin += kLength) {
#ifndef __clang__
      asm volatile("");  // or g++ -O3 may shuffle several rounds together, at half the speed
#endif
      AllStagedResults<kLength, Each...> staged;
      for (std::size_t k = 0; k < kLength; ++k) {
        compute(range.begin + k, [&](const auto& result) {
          (static_cast<StagedResults<Each, kLength>&>(staged).put(k, result), ...);
        });
      }
      (static_cast<StagedResults<Each, kLength>&>(staged).storeTo(out, range.begin), ...);
    }
  }
  for (std::size_t i = range.begin; i < range.end; ++i) {
    compute(i, [&](const auto& result) { out.store(i, result); });
  }
}

// The arguments are copies, so that the compiler knows that no store changes them.
template <class F, Trivial Out, Source... Sources>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void mapChunk(Range chunk, const F f, const Out out, const Sources... sources) {
  storeEach(out, chunk,
            [&]([[maybe_unused]] std::size_t i, const auto& store) { store(f(sources[i]...)); });
}

template <class F, Trivial Out, Source... Sources>
void map(std::size_t count, const F& f, const Out& out, const Sources&... sources) {
  forEachChunk(count, [&](std::size_t, Range chunk) { mapChunk(chunk, f, out, sources...); });
}

}  // namespace mirrored::detail::cpu
