#pragma once

#include "mirrored/algorithms/comparison.hpp"
#include "mirrored/algorithms/searching.hpp"
#include "mirrored/algorithms/stored.hpp"
#include "mirrored/skeletons/tree_kernels.hpp"
#ifdef __CUDACC__
#include "mirrored/algorithms/cuda/search.cuh"
#endif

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
    find(i, {0, sorted.size()});
  }

  /// Returns the place within `sorted`, which must be in `among` or at its end.
  MIRRORED_FN std::size_t find(std::size_t i, Range among) const {
    const auto& needle = needles[i];
    const std::size_t place =
        firstWhere(among, [&](std::size_t k) { return !precedes(less, sorted[k], needle); });
    store(i, place);
    return place;
  }
  /// Writes the output for a needle's place within `sorted`.
  MIRRORED_FN void store(std::size_t i, std::size_t place) const {
    const std::size_t added = earlier == nullptr ? 0 : static_cast<std::size_t>(earlier[i]);
    out[i] = static_cast<Out>(firstPlace + place + added);
  }
};

/// Whether a search is for `indices` among rising integers, so that later needles have later
/// places.
template <class T, class Needles, class Less>
concept SeeksIndices = std::integral<T> && sizeof(T) <= sizeof(std::size_t) &&
                       std::same_as<Needles, Counter> && std::same_as<Less, Ascending>;

/// Finds the places of a few consecutive indices on the host. Each after the first is sought in
/// doubling steps from the place before it.
template <std::integral Out, std::integral T>
struct FindPlacesOfIndices {
  static constexpr std::size_t kFew = 8;

  FindPlace<Out, T, Counter, Ascending> one;
  std::size_t count;

  template <class Op>
  void operator()(const Op& /*op*/, std::size_t group) const {
    const std::size_t size = one.sorted.size();
    std::size_t place = one.find(group * kFew, {0, size});
    for (std::size_t i = group * kFew + 1; i < lesser((group + 1) * kFew, count); ++i) {
      std::size_t step = 4;
      for (; step <= size - place && one.less(one.sorted[place + step - 1], one.needles[i]);
           step *= 2)
        place += step;
      place = one.find(i, {place, lesser(place + step - 1, size)});
    }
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
    const std::size_t count = launch.items.size();
    const FindPlace<Out, T, Needles, Less> one{
        reinterpret_cast<Out*>(all[SearchOperands::kOutput].data),
        reinterpret_cast<const Out*>(all[SearchOperands::kEarlier].data),
        {reinterpret_cast<const T*>(sorted.data), sorted.items.size()},
        sorted.items.begin,
        needles.at(all + SearchOperands::kNeedles, launch.items.begin),
        less};
    if constexpr (SeeksIndices<T, Needles, Less>) {
#ifdef __CUDACC__
      if (launch.gpu != nullptr) return cuda::findPlacesOfIndices(*launch.gpu, count, one);
#endif
      using Few = FindPlacesOfIndices<Out, T>;
      cpu::forEachStep<int>(ceilDiv(count, Few::kFew), Identity(), Few{one, count});
    } else {
      forEachStep<int>(launch, count, Identity(), one);
    }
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
    if constexpr (SeeksIndices<ValueOf<Sorted>, SourceOf<Needles>, Less>)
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
