#pragma once

#include <algorithm>
#include <bit>

#include "mirrored/coherence/range.hpp"
#include "mirrored/device/parallel.hpp"
#include "mirrored/skeletons/move_only.hpp"

namespace mirrored::detail::cpu {

inline constexpr std::size_t kMaxChunks = 512;

/// The elements in a thread's unit of work: a power of two that gives at most `kMaxChunks`.
inline std::size_t chunkLength(std::size_t count) {
  return std::max<std::size_t>(2048, std::bit_ceil(count) / kMaxChunks);
}

/// Calls `body(ordinal, range)` for the chunks of `count` elements, on all threads.
template <std::invocable<std::size_t, Range> Body>
void forEachChunk(std::size_t count, const Body& body) {
  const std::size_t length = chunkLength(count);
  parallelFor(ceilDiv(count, length), [&](std::size_t k) {
    body(k, Range{k * length, std::min(count, (k + 1) * length)});
  });
}

/// Whether the compiler could fuse what makes a `T` with what uses it, or regroup the two, which it
/// could not do where they fall on different devices.
template <std::move_constructible T>
inline constexpr bool kMayFuse =
#if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA) || \
    defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
    !std::has_unique_object_representations_v<T>;
#else
    false;
#endif

/// Keeps it from doing so.
template <std::move_constructible T>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
MIRRORED_DETAIL_INLINE T seal(T value) {
  if constexpr (kMayFuse<T>) asm("" : : "r"(&value) : "memory");
  return value;
}

/// A user's function, called on the host, with its result converted to `Acc` and sealed.
template <std::move_constructible Acc, std::copy_constructible F>
struct Sealed {
  const F& function;

  template <class... Arguments>
  MIRRORED_DETAIL_INLINE Acc operator()(const Arguments&... arguments) const {
    return seal(detail::convertTo<Acc>(function(arguments...)));
  }
};

/// Calls `step(op, i)` for each i below `count`.
template <Trivial Acc, class Op, std::copy_constructible Step>
void forEachStep(std::size_t count, const Op& op, const Step& step) {
  forEachChunk(count, [&](std::size_t, Range chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) step(Sealed<Acc, Op>{op}, i);
  });
}

}  // namespace mirrored::detail::cpu
