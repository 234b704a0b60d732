#pragma once

#include <algorithm>

#include "mirrored/runtime/subtrees.hpp"
#include "mirrored/skeletons/cuda/basics.cuh"
#include "mirrored/skeletons/sources.hpp"

// A thread moves a few consecutive elements at a time, in accesses of up to 16 bytes.

namespace mirrored::detail::cuda {

inline constexpr std::size_t kWidestAccess = 16;
inline constexpr std::size_t kMaxPackBytes = 64;

/// The bytes that a source reads for each element.
template <class S>
inline constexpr std::size_t kBytesRead = 0;
template <Trivial T>
inline constexpr std::size_t kBytesRead<Elements<T>> = sizeof(T);

/// The bytes of each element by which a source's packs are sized.
template <class S>
inline constexpr std::size_t kPackedBytes = kBytesRead<S> + kTraitsOf<S>.siteBytes;

/// Starts bringing the line of global memory at `address` into the cache.
__device__ __forceinline__ void prefetchLine(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

/// The fewest elements that fill whole accesses for each of these sizes, within `kMaxPackBytes`.
template <std::size_t... Sizes>
constexpr std::size_t packLength() {
  std::size_t length = kWidestAccess / lowestBit((kWidestAccess | ... | Sizes));
  while (length > 1 && ((length * Sizes > kMaxPackBytes) || ...)) length /= 2;
  return length;
}

/// The machine words that hold `N` elements.
template <Trivial T, std::size_t N>
struct Accesses {
  static constexpr std::size_t kWidth = lowestBit((N * sizeof(T)) | kWidestAccess);
  using Word =
      std::tuple_element_t<std::countr_zero(kWidth),
                           std::tuple<unsigned char, unsigned short, unsigned, uint2, uint4>>;
  static constexpr std::size_t kCount = N * sizeof(T) / kWidth;
  using Words = Pack<Word, kCount>;

  __device__ static bool suit(const T* address) {
    return reinterpret_cast<std::uintptr_t>(address) % kWidth == 0;
  }
};

template <std::copy_constructible S>
struct Shifted {
  const S& source;
  std::size_t first;

  __device__ decltype(auto) operator[](std::size_t k) const { return source[first + k]; }
};

/// `Rows` packs of `N` elements, which begin `stride` apart: `[row][k]` of the result is
/// `source[first + row * stride + k]`. `stride` is a multiple of `N`.
template <std::size_t N, std::size_t Rows, Source S>
__device__ __forceinline__ auto loadRows(const S& source, std::size_t first, std::size_t stride) {
  return generate<Rows>([&](std::size_t row) { return Shifted<S>{source, first + row * stride}; });
}

/// What `someOf` has given, in rows of `N`.
template <std::size_t N, std::copy_constructible Some>
struct InRowsOf {
  Some some;

  __device__ __forceinline__ Shifted<Some> operator[](std::size_t row) const {
    return {some, row * N};
  }
};

// More addresses than these would take too many registers.
template <std::size_t N, std::size_t Rows, Source S>
  requires(ReadsTogether<S> && N * Rows <= 8)
__device__ __forceinline__ auto loadRows(const S& source, std::size_t first, std::size_t stride) {
  const auto places =
      generate<Rows * N>([&](std::size_t k) { return first + k / N * stride + k % N; });
  return InRowsOf<N, decltype(someOf(source, places))>{someOf(source, places)};
}

// Where all the elements are interior and in one line, they share one position and their loads.
template <std::size_t N, std::size_t Rows, Source S>
  requires(kSiteRank<S> != 0 && Trivial<std::remove_cvref_t<ArgumentOf<S>>> &&
           !MoveOnly<std::remove_cvref_t<ArgumentOf<S>>>)
__device__ __forceinline__ auto loadRows(const S& source, std::size_t first, std::size_t stride) {
  using Value = std::remove_cvref_t<ArgumentOf<S>>;
  const auto site = source.space.siteOf(first);
  const auto beyond = [&](std::size_t row, std::size_t k) {
    const std::size_t step = row * stride + k;
    return decltype(site){first + step, site.base, Zone::interior, 0,
                          static_cast<std::ptrdiff_t>(step)};
  };
  const auto collect = [&](const auto& valueAt) {
    return generate<Rows>([&](std::size_t row) {
      return generate<N>([&](std::size_t k) -> Value { return valueAt(row, k); });
    });
  };
  if (site.zone == Zone::interior && source.space.isInterior(beyond(Rows - 1, N - 1).position()))
    return collect([&](std::size_t row, std::size_t k) { return source[beyond(row, k)]; });
  Slot<Value> slow[Rows * N];
#pragma unroll 1
  for (unsigned k = 0; k < Rows * N; ++k)
    new (slow + k) Slot<Value>(source[first + k / N * stride + k % N]);
  return collect([&](std::size_t row, std::size_t k) { return slow[row * N + k].value; });
}

/// Reads `Count` words from any address, as the aligned ones that hold them.
template <std::size_t Count>
  requires(Count > 0)
__device__ __forceinline__ Pack<unsigned, Count> loadShiftedWords(const void* address) {
  const auto offset =
      static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) % sizeof(unsigned));
  const auto* const aligned =
      reinterpret_cast<const unsigned*>(static_cast<const char*>(address) - offset);
  const auto words = generate<Count + 1>(
      [&](std::size_t k) { return k < Count || offset != 0 ? aligned[k] : 0U; });
  return generate<Count>(
      [&](std::size_t k) { return __funnelshift_r(words[k], words[k + 1], 8 * offset); });
}

// Plain loads would be predicated rather than skipped, and so come between the wide loads of
// several rows. That takes 6% of a sum's bandwidth.
template <std::size_t N, std::size_t Rows, Trivial T>
__device__ __forceinline__ typename Accesses<T, N>::Words loadMisaligned(const T* address) {
  using Words = typename Accesses<T, N>::Words;
  constexpr bool kWouldInterleave = Rows > 1 && Accesses<T, N>::kCount == 1;
  if constexpr ((kWouldInterleave || alignof(T) < sizeof(unsigned)) &&
                sizeof(Words) % sizeof(unsigned) == 0) {
    return bitCast<Words>(loadShiftedWords<sizeof(Words) / sizeof(unsigned)>(address));
  } else {
    return bitCast<Words>(generate<N>([&](std::size_t k) { return detail::copyOf(address[k]); }));
  }
}

/// Packs that stay in whole words until they are used, so that small elements share registers.
template <Trivial T, std::size_t N, std::size_t Rows>
struct LoadedRows {
  Pack<typename Accesses<T, N>::Words, Rows> words;

  __device__ __forceinline__ Pack<T, N> operator[](std::size_t row) const {
    return bitCast<Pack<T, N>>(words[row]);
  }
};

// One test of alignment for all rows keeps their loads together, and so in flight together.
template <std::size_t N, std::size_t Rows, Trivial T>
  requires(N * sizeof(T) <= kMaxPackBytes)
__device__ __forceinline__ LoadedRows<T, N, Rows> loadRows(const Elements<T>& source,
                                                           std::size_t first, std::size_t stride) {
  using Wide = Accesses<T, N>;
  const T* const start = source.data + first;
  if (!Wide::suit(start)) {
    return {generate<Rows>(
        [&](std::size_t row) { return loadMisaligned<N, Rows>(start + row * stride); })};
  }
  return {generate<Rows>([&](std::size_t row) {
    const auto* const words = reinterpret_cast<const typename Wide::Word*>(start + row * stride);
    return generate<Wide::kCount>([&](std::size_t k) { return words[k]; });
  })};
}

template <Trivial T, std::size_t N>
__device__ __forceinline__ void storePack(T* address, const Pack<T, N>& values) {
  using Wide = Accesses<T, N>;
  if constexpr (N * sizeof(T) <= kMaxPackBytes) {
    if (Wide::suit(address)) {
      const auto words = bitCast<typename Wide::Words>(values);
#pragma unroll
      for (std::size_t k = 0; k < Wide::kCount; ++k) {
        reinterpret_cast<typename Wide::Word*>(address)[k] = words[k];
      }
      return;
    }
  }
#pragma unroll
  for (std::size_t k = 0; k < N; ++k) new (address + k) T(detail::copyOf(values[k]));
}

/// Stores packs `stride` elements apart.
template <Trivial T, std::size_t N, std::size_t Rows>
__device__ __forceinline__ void storeRows(T* start, std::size_t stride,
                                          const Pack<Pack<T, N>, Rows>& rows) {
#pragma unroll
  for (std::size_t row = 0; row < Rows; ++row) storePack(start + row * stride, rows[row]);
}

/// `f` of each of the `N` elements of the packs.
template <std::size_t N, class F, class... Packs>
  requires(N > 0)
__device__ __forceinline__ auto applyToPacks(const F& f, const Packs&... packs) {
  return generate<N>([&](std::size_t k) { return f(packs[k]...); });
}

}  // namespace mirrored::detail::cuda
