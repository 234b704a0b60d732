#pragma once

#include "mirrored/algorithms/comparison.hpp"
#include "mirrored/algorithms/stored.hpp"
#include "mirrored/skeletons/reduce.hpp"

namespace mirrored {

/// A value of an input, and where it is.
template <std::destructible T>
struct Located {
  T value;            ///< The value.
  std::size_t index;  ///< Its index.
};

/// @cond
template <class T>
inline constexpr bool kCopiesAsBytes<Located<T>> = kCopiesAsBytes<T>;
/// @endcond

namespace detail {

/// Makes a `Located` of a value, and picks the better of two.
template <Element T, bool IsMax>
struct PickBest {
  using Best = Located<Copyable<T>>;

  MIRRORED_FN Best operator()(const T& value, std::size_t index) const {
    return {static_cast<Copyable<T>>(value), index};
  }
  MIRRORED_FN Best operator()(const Best& a, const Best& b) const {
    const T& left = detail::original(a.value);
    const T& right = detail::original(b.value);
    const bool isBetter = IsMax ? detail::isLess(left, right) : detail::isLess(right, left);
    return choose(isBetter || (isNan(left) && !isNan(right)), b, a);
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

template <bool IsMax, SizedInput In>
Located<ItemOf<In>> findBest(const char* name, const In& in) {
  using T = ItemOf<In>;
  static_assert(sizeof(Located<T>) <= kMaxAccumulatorBytes,
                "mirrored: an element and its index must take at most 1024 bytes");
  static_cast<void>(AccumulatorTypeCheck<T>());
  if constexpr (Element<T> && checkOrder<Ascending, T, T>()) {
    auto best = bitCast<Located<T>>(std::array<std::byte, sizeof(Located<T>)>{});
    using Pick = PickBest<T, IsMax>;
    using Best = typename Pick::Best;
    Operands<kOperandsOf<SourceOf<In>> + 1> list;
    const SimpleInput<Counter> positions{{.pattern = &kWholeOperand}, {}, {}};
    const Reduction<Best, Best, Pick, Pick, SourceOf<In>, Counter> reduction{
        {{}, {}, {}, addInputs(list, 0, in, positions)}};
    runReduction({name, list.from(), kHasGpuCode}, reduction.kernels(), &best);
    return best;
  } else {
    __builtin_unreachable();
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Blocks for the first of the least values of an input. NaNs are passed over, unless there is
/// nothing else. An empty input gives zero bytes, and so an index that equals its size. Transfers
/// and errors are as in `reduce`.
template <detail::SizedInput In>
[[nodiscard]] Located<detail::ItemOf<In>> argMin(const In& in) {
  return detail::findBest<false>("argMin", in);
}

/// The same for the first of the greatest.
template <detail::SizedInput In>
[[nodiscard]] Located<detail::ItemOf<In>> argMax(const In& in) {
  return detail::findBest<true>("argMax", in);
}

/// @cond
MIRRORED_DETAIL_USAGE(argMin, (in));
MIRRORED_DETAIL_USAGE(argMax, (in));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
