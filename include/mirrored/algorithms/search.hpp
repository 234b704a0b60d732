#pragma once

#include "mirrored/algorithms/comparison.hpp"
#include "mirrored/algorithms/searching.hpp"
#include "mirrored/algorithms/stored.hpp"
#include "mirrored/skeletons/tree_kernels.hpp"

namespace mirrored {

namespace detail {

/// Finds the place of one needle.
template <std::integral Out, Trivial T, Source Needles, class Less>
struct FindPlace {
  Out* out;
  const Out* earlier;
  Span<const T> sorted;
  std::size_t firstPlace;
  Needles needles;
  Less less;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    const auto& needle = needles[i];
    const std::size_t place = firstPlace + firstWhere({0, sorted.size()}, [&](std::size_t k) {
                                return !precedes(less, sorted[k], needle);
                              });
    out[i] =
        static_cast<Out>(place + (earlier == nullptr ? 0 : static_cast<std::size_t>(earlier[i])));
  }
};

/// `SearchSteps::indicesUpTo`.
template <std::integral T>
std::size_t indicesUpTo(const std::byte* address) {
  const T key = *reinterpret_cast<const T*>(address);
  if constexpr (std::is_signed_v<T>) {
    if (key < 0) return 0;
  }
  return lesser(static_cast<std::size_t>(+key), SIZE_MAX - 1) + 1;
}

inline namespace MIRRORED_DETAIL_COMPILER {

template <std::integral Out, Trivial T, Source Needles, class Less>
struct SearchKernel {
  Needles needles;
  Less less;

  [[nodiscard]] UserCode userCode() const { return userCodeOf<T>(std::tie(needles), less); }

  void operator()(const Launch& launch) const {
    const Placed* const all = launch.operands;
    const Placed& sorted = all[SearchOperands::kSorted];
    forEachStep<int>(launch, launch.items.size(), Identity(),
                     FindPlace<Out, T, Needles, Less>{
                         reinterpret_cast<Out*>(all[SearchOperands::kOutput].data),
                         reinterpret_cast<const Out*>(all[SearchOperands::kEarlier].data),
                         {reinterpret_cast<const T*>(sorted.data), sorted.items.size()},
                         sorted.items.begin,
                         needles.at(all + SearchOperands::kNeedles, launch.items.begin),
                         less});
  }
};

template <Operable Out, Operable Sorted, Input Needles, class Less>
void searchAs(const char* name, const Out& out, const Sorted& sorted, const Needles& needles,
              const Less& less) {
  using Index = ValueOf<Out>;
  static_assert(std::integral<Index>, "mirrored: the output of lowerBound must hold integers");
  if constexpr (std::integral<Index> && checkOrder<Less, ValueOf<Sorted>, ItemOf<Needles>>()) {
    Operands<SearchOperands::kNeedles + kOperandsOf<SourceOf<Needles>>> list;
    list.add(outputOf(out));
    list.add({.pattern = &kWholeOperand});
    list.add(operandOf(sorted, Mode::read, kWholeOperand));
    const SearchKernel<Index, ValueOf<Sorted>, SourceOf<Needles>, Less> kernel{
        std::get<0>(addInputs(list, 0, needles)), less};
    SearchSteps steps{[&](const Job& job) { runMap(job, kernel); },
                      static_cast<std::size_t>(std::numeric_limits<Index>::max())};
    if constexpr (std::same_as<SourceOf<Needles>, Counter> && std::same_as<Less, Ascending> &&
                  std::integral<ValueOf<Sorted>> && sizeof(ValueOf<Sorted>) <= sizeof(std::size_t))
      steps.indicesUpTo = indicesUpTo<ValueOf<Sorted>>;
    runSearch({name, list.from(), kHasGpuCode}, steps);
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[i]` = the number of elements of `sorted` that are less than `needles[i]`, which is
/// the first place where that could be inserted. `sorted` is in the order of `less`, or of `sort`.
///
/// Either `sorted` goes to each device that has needles, or the needles go to each part of it,
/// whichever moves less. If the needles are `indices` and the keys integers, neither moves. Throws
/// `std::invalid_argument` if the integers of `out` cannot hold the size of `sorted`, and otherwise
/// as `map`.
template <detail::Writable Out, detail::LocalInput Sorted, detail::LocalInput Needles,
          class Less = detail::Ascending>
void lowerBound(Out&& out, const Sorted& sorted, const Needles& needles, Less less = {}) {
  detail::writeUnboxed("lowerBound", out, [&](const auto& dense) {
    detail::searchAs("lowerBound", dense, detail::stored("lowerBound", sorted, out.context()),
                     needles, less);
  });
}

/// @cond
MIRRORED_DETAIL_USAGE(lowerBound, (out, sorted, needles, less));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
