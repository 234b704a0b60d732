#pragma once

#include <atomic>

#include "mirrored/algorithms/order.hpp"
#include "mirrored/skeletons/tree.hpp"

// A *code* turns a value into `kParts` words of a table, which can be combined in any order.
// `part<K>(value)` gives one of them, and `read` the combination of a bin's values from its words.

namespace mirrored::detail {

template <bool TakesMax, std::unsigned_integral Word>
MIRRORED_DETAIL_INLINE MIRRORED_FN Word combineWords(Word a, Word b) {
  return TakesMax ? greater(a, b) : a + b;
}

/// Combines `word` into one that threads share.
template <bool TakesMax, std::unsigned_integral Word>
MIRRORED_DETAIL_INLINE MIRRORED_FN void combineAtomically(Word& shared, Word word) {
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(Word) == sizeof(unsigned), unsigned, unsigned long long>;
  auto* const address = reinterpret_cast<Native*>(&shared);
  TakesMax ? atomicMax(address, Native{word}) : atomicAdd(address, Native{word});
#else
  const std::atomic_ref atomic(shared);
  if constexpr (TakesMax) {
    Word old = atomic.load(std::memory_order_relaxed);
    while (old < word && !atomic.compare_exchange_weak(old, word, std::memory_order_relaxed)) {
    }
  } else {
    atomic.fetch_add(word, std::memory_order_relaxed);
  }
#endif
}

/// A word, and where it goes: the plane that a code names, or its place in a whole table. A word of
/// zero changes nothing.
template <std::unsigned_integral Word>
struct Addend {
  std::uint32_t place;
  Word word;
};

/// The code of integers under `Plus`, `Min` or `Max`. The last two become a maximum from zero.
template <std::integral T, OneOf<Plus, Min, Max> Op>
struct IntegerCode {
  using Word = Unsigned<greater(sizeof(T), sizeof(std::uint32_t))>;
  static constexpr bool kTakesMax = !std::same_as<Op, Plus>;
  static constexpr std::size_t kParts = 1;
  static constexpr std::size_t kMostValues = SIZE_MAX;

  template <std::size_t K>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Addend<Word> part(T value) const {
    return {0, static_cast<Word>(static_cast<Bits>(static_cast<Bits>(value) ^ kFlipped))};
  }
  [[nodiscard]] MIRRORED_FN Prefix<T> read(const Word* words, std::size_t /*planeLength*/) const {
    return Prefix<T>::of(static_cast<T>(*words ^ kFlipped));
  }
  [[nodiscard]] static std::size_t planeCount() { return 1; }

 private:
  using Bits = std::make_unsigned_t<T>;
  // The bits of the operator's identity.
  static constexpr auto kFlipped =
      static_cast<Bits>(std::same_as<Op, Min> ? std::numeric_limits<T>::max()
                        : kTakesMax           ? std::numeric_limits<T>::min()
                                              : 0);
};

}  // namespace mirrored::detail
