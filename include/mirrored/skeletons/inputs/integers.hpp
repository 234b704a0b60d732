#pragma once

#include <atomic>

#include "mirrored/skeletons/reduce.hpp"

// The kernels that look at an input of indices or offsets, for the runtime's inspectors.

namespace mirrored::detail {

/// Refuses an input that cannot be indices or offsets.
template <Input In>
constexpr bool checkIntegers() {
  constexpr bool kSuits = std::integral<ItemOf<In>> && sizeof(ItemOf<In>) <= sizeof(std::size_t) &&
                          kHasLength<SourceOf<In>>;
  static_assert(kSuits,
                "mirrored: indices and offsets must be integers of at most 64 bits, one for each "
                "element");
  return kSuits;
}

/// An index or offset as the runtime sees it: a negative one is huge.
template <std::integral T>
MIRRORED_FN constexpr std::size_t toIndex(T value) {
  return static_cast<std::size_t>(value);  // NOLINT(bugprone-signed-char-misuse): as intended
}

struct BoundIndices {
  template <std::integral T>
  MIRRORED_FN IndexBounds operator()(T index) const {
    return {toIndex(index), toIndex(index)};
  }
  MIRRORED_FN IndexBounds operator()(const IndexBounds& a, const IndexBounds& b) const {
    return {lesser(a.least, b.least), greater(a.most, b.most)};
  }
};

struct SummariseOffsets {
  template <std::integral T>
  MIRRORED_FN OffsetSummary operator()(T offset) const {
    return {toIndex(offset), toIndex(offset), toIndex(offset)};
  }
  MIRRORED_FN OffsetSummary operator()(const OffsetSummary& a, const OffsetSummary& b) const {
    const bool drops = b.first < a.last;
    const Range later = choose(drops, Range{b.first, a.last}, b.drop);
    return {a.first, b.last, greater(a.most, b.most),
            greater(greater(a.longest, b.longest), drops ? 0 : b.first - a.last),
            choose(a.drop.empty(), later, a.drop)};
  }
};

/// Adds 1 to a counter that threads share, and returns what it held.
template <std::unsigned_integral T>
MIRRORED_FN T countOne(T& counter) {
#ifdef __CUDA_ARCH__
  using Word = std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, unsigned long long>;
  return atomicAdd(reinterpret_cast<Word*>(&counter), Word{1});
#else
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
#endif
}

/// Sets bits in a word that threads share.
MIRRORED_FN inline void setBits(std::uint32_t& word, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&word, bits);
#else
  std::atomic_ref(word).fetch_or(bits, std::memory_order_relaxed);
#endif
}

/// The present value of such a counter or word.
template <std::unsigned_integral T>
MIRRORED_FN T peek(T& counter) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile T*>(&counter);
#else
  return std::atomic_ref(counter).load(std::memory_order_relaxed);
#endif
}

/// Does a `Census` for one index.
template <Source S>
struct CensusStep {
  S indices;
  Census census;
  Tally* tallies;
  Span<std::size_t> list;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    const std::size_t index = toIndex(indices[i]);
    const Range one{index, index + 1};
    if (!census.hull.overlaps(one) || census.skipped.overlaps(one)) return;
    if (tallies != nullptr) {
      const std::size_t inHull = index - census.hull.begin;
      Tally& tally = tallies[inHull >> census.shift];
      const std::size_t inBlock = inHull & ((std::size_t{1} << census.shift) - 1);
      const std::uint32_t line = 1U << (inBlock >> census.lineShift);
      if ((peek(tally.lines) & line) == 0) setBits(tally.lines, line);
      if (peek(tally.count) >= census.hot) return;
      if (!census.lists) countOne(tally.count);
    }
    if (!census.lists) return;
    const std::size_t place = 1 + countOne(list[0]);
    if (place < list.size()) list[place] = index;
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

template <Source S>
struct CensusKernel {
  S indices;
  Census census;

  void operator()(const Launch& launch) const {
    const Placed* const outputs = launch.operands + kOperandsOf<BehindMarker<S>>;
    forEachStep<int>(
        launch, launch.items.size(), Identity(),
        CensusStep<S>{placeBehind(indices, launch.operands),
                      census,
                      reinterpret_cast<Tally*>(outputs[0].data),
                      {reinterpret_cast<std::size_t*>(outputs[1].data), outputs[1].items.size()}});
  }
  [[nodiscard]] UserCode userCode() const { return userCodeOf(std::tie(indices)); }
};

/// Describes integers whose operands begin at `firstOperand` in a list.
template <Source S>
IntegerInput integerInput(std::size_t firstOperand) {
  return {firstOperand, std::is_signed_v<std::remove_cvref_t<ArgumentOf<S>>>, kIsStored<S>,
          std::same_as<S, Counter>, kHasGpuCode};
}

/// `IndexSteps::bound`.
template <Source S>
std::function<IndexBounds(const Job&)> boundsStep(const S& indices) {
  return [indices](const Job& job) {
    return reduceJob<IndexBounds, BoundIndices>(job, BehindMarker<S>{indices});
  };
}

/// The steps for offsets whose operands begin at `firstOperand` in a list.
template <Source S>
OffsetSteps offsetSteps(const S& offsets, std::size_t firstOperand) {
  return {integerInput<S>(firstOperand), [offsets](const Job& job) {
            return reduceJob<OffsetSummary, SummariseOffsets>(job, BehindMarker<S>{offsets});
          }};
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
