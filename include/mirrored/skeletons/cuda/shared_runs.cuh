#pragma once

#include "mirrored/skeletons/cuda/blocks.cuh"

namespace mirrored::detail::cuda {

/// A run of `Length` words for each thread of a block, in shared memory.
template <Trivial Word, unsigned Length>
class SharedRuns {
 public:
  /// Word `k` of all the runs.
  __device__ __forceinline__ static Word* word(unsigned k) {
    return &sharedSlots<Word, kThreads*(Length + kSpare)>()[k + k / Length * kSpare].value;
  }

  /// Each warp copies its runs to their place in `out`, at any address. What it stores at once has
  /// no gaps, which stores of whole elements would leave.
  __device__ __forceinline__ static void storeTo(void* out) {
    static_assert(sizeof(Word) % sizeof(unsigned) == 0);
    const unsigned first = warpIndex() * kLanes * Length;
    if (reinterpret_cast<std::uintptr_t>(out) % sizeof(Word) != 0) {
      return storeShifted(static_cast<std::byte*>(out), first * sizeof(Word));
    }
#pragma unroll
    for (unsigned row = 0; row < Length; ++row) {
      const unsigned k = first + row * kLanes + laneIndex();
      static_cast<Word*>(out)[k] = *word(k);
    }
  }

 private:
  // Runs an odd number of words apart keep the lanes in different banks.
  static constexpr unsigned kSpare = 1 - Length % 2;

  __device__ __forceinline__ static const std::byte* byteAt(unsigned offset) {
    return reinterpret_cast<const std::byte*>(word(offset / sizeof(Word))) + offset % sizeof(Word);
  }

  // In aligned groups of four bytes, and the four around those one by one.
  __device__ __forceinline__ static void storeShifted(std::byte* out, unsigned begin) {
    const auto four = [](unsigned offset) {
      return *reinterpret_cast<const unsigned*>(byteAt(offset));
    };
    constexpr unsigned kRunBytes = Length * sizeof(Word);
    const unsigned end = begin + kLanes * kRunBytes;
    const unsigned head = -reinterpret_cast<std::uintptr_t>(out) % 4;
#pragma unroll 8
    for (unsigned offset = begin + 4 * laneIndex(); offset + head + 4 <= end;
         offset += 4 * kLanes) {
      *reinterpret_cast<unsigned*>(out + offset + head) =
          head == 0 ? four(offset) : __funnelshift_r(four(offset), four(offset + 4), 8 * head);
    }
    if (head != 0 && laneIndex() < 4) {
      const unsigned offset = (laneIndex() < head ? begin : end - 4) + laneIndex();
      out[offset] = *byteAt(offset);
    }
  }
};

}  // namespace mirrored::detail::cuda
