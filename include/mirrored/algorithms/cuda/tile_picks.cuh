#pragma once

#include "mirrored/algorithms/tiling.hpp"
#include "mirrored/skeletons/cuda/warp.cuh"

// A warp's work on one tile of a selection. Each lane has a column, and that column's word of
// picks.

namespace mirrored::detail::cuda {

static_assert(kTileColumns == kLanes);

/// The rows that a lane loads together: enough to keep memory busy, and few enough for registers.
template <std::move_constructible T>
inline constexpr unsigned kRowsAtOnce = std::bit_floor(std::clamp<unsigned>(64 / sizeof(T), 1, 16));

/// Puts the elements that a warp keeps one after another. All lanes call it for each row in turn.
template <Trivial Out>
struct Appender {
  Out* out;
  unsigned count = 0;

  template <class Value>
  __device__ __forceinline__ void operator()(bool isKept, const Value& value) {
    const unsigned lanes = __ballot_sync(kAllLanes, isKept);
    const auto before = static_cast<unsigned>(__popc(lanes & ((1U << laneIndex()) - 1)));
    if (isKept) new (out + (count + before)) Out(detail::convertTo<Out>(value));
    count += static_cast<unsigned>(__popc(lanes));
  }
};

/// Calls `take(isKept, value)` in all lanes for each row of the tile that has `tested[elements]`.
/// An element is kept if `pred` gives `Keeps`. Rows beyond a short tile are left out.
template <bool Keeps, class Pred, Source S, class Take>
__device__ __forceinline__ void testRows(Range elements, const Pred& pred, const S& tested,
                                         Take& take) {
  using Value = std::remove_cvref_t<decltype(tested[0])>;
  constexpr unsigned kRows = kRowsAtOnce<Value>;
  const auto isKept = [&](const auto& value) { return static_cast<bool>(pred(value)) == Keeps; };
  if (elements.size() < kTileLength) {
#pragma unroll 1
    for (std::size_t i = elements.begin + laneIndex(); i - laneIndex() < elements.end;
         i += kLanes) {
      const auto& value = tested[lesser(i, elements.end - 1)];
      take(i < elements.end && isKept(value), value);
    }
    return;
  }
#pragma unroll 1
  for (unsigned row = 0; row < kTileRows; row += kRows) {
    const Shifted<S> rest{tested, elements.begin + (row * kLanes + laneIndex())};
    const auto values =
        generate<kRows>([&](std::size_t k) { return detail::convertTo<Value>(rest[k * kLanes]); });
#pragma unroll
    for (unsigned k = 0; k < kRows; ++k) take(isKept(values[k]), values[k]);
  }
}

/// This lane's picks for a tile, as `testRows` finds them.
template <bool Keeps, class Pred, Source S>
__device__ __forceinline__ PickWord pickColumn(Range elements, const Pred& pred, const S& tested) {
  PickWord picks = 0;
  unsigned row = 0;
  auto note = [&](bool isKept, const auto& /*value*/) { picks |= PickWord{isKept} << row++; };
  testRows<Keeps>(elements, pred, tested, note);
  return picks;
}

/// Gives all lanes the number of picks in their tile.
__device__ __forceinline__ unsigned countPicks(PickWord picks) {
  return fromLane(warpTree(Plus(), static_cast<unsigned>(__popc(picks))), 0);
}

/// Copies the picked elements of the tile that starts at `in[first]` to `out`, in order. It reads
/// no others.
template <Trivial Out, Source S>
__device__ __forceinline__ void copyTile(PickWord picks, const S& in, std::size_t first, Out* out) {
  constexpr unsigned kRows = kRowsAtOnce<Out>;
  Appender<Out> append{out};
#pragma unroll 1
  for (unsigned row = 0; row < kTileRows; row += kRows, picks >>= kRows) {
    const Shifted<S> rest{in, first + (row * kLanes + laneIndex())};
    Slot<Out> values[kRows];
#pragma unroll
    for (unsigned k = 0; k < kRows; ++k) {
      if ((picks >> k & 1U) != 0)
        new (&values[k].value) Out(detail::convertTo<Out>(rest[k * kLanes]));
    }
#pragma unroll
    for (unsigned k = 0; k < kRows; ++k) append((picks >> k & 1U) != 0, values[k].value);
  }
}

/// Copies `count` elements that a warp has put in shared memory, in stores of whole cache lines.
template <Trivial Out>
__device__ __forceinline__ void storeStaged(const Out* staged, unsigned count, Out* out) {
  const auto skew =
      static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(out) / sizeof(Out) % kLanes);
#pragma unroll 4
  for (unsigned shifted = laneIndex(); shifted < count + skew; shifted += kLanes) {
    if (shifted >= skew) new (out + (shifted - skew)) Out(detail::copyOf(staged[shifted - skew]));
  }
}

}  // namespace mirrored::detail::cuda
