#pragma once

#include "mirrored/skeletons/inputs/integers.hpp"

namespace mirrored {

namespace detail {

/// What a launch has of the array that an index points into.
template <Trivial T>
struct NamedElements {
  Span<const T> near;
  std::size_t nearFirst = 0;
  Span<const GhostRun> runs;
  Span<const T> ghosts;

  /// `placed` are the three operands that `addGather` puts after the index.
  static NamedElements at(const Placed* placed) {
    return {{reinterpret_cast<const T*>(placed[0].data), placed[0].items.size()},
            placed[0].items.begin,
            {reinterpret_cast<const GhostRun*>(placed[1].data), placed[1].items.size()},
            {reinterpret_cast<const T*>(placed[2].data), placed[2].items.size()}};
  }

  /// An element that the inspector has not seen named gives some other, and never a bad address.
  MIRRORED_DETAIL_INLINE MIRRORED_FN const T& operator[](std::size_t element) const {
    const std::size_t k = element - nearFirst;
    if (runs.empty()) return *nearest(k);
    return k < near.size() ? near[k] : ghost(element);
  }

  /// Elements that have been found but not read.
  template <std::size_t N>
  struct Found {
    Pack<const T*, N> addresses;

    MIRRORED_DETAIL_INLINE MIRRORED_FN const T& operator[](std::size_t k) const {
      return *addresses[k];
    }
  };

  /// Finds several, with one test for ghosts.
  template <std::size_t N>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Found<N> find(
      const Pack<std::size_t, N>& elements) const {
    if (runs.empty())
      return {generate<N>([&](std::size_t k) { return nearest(elements[k] - nearFirst); })};
    return {generate<N>([&](std::size_t k) { return std::addressof((*this)[elements[k]]); })};
  }

 private:
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN const T* nearest(std::size_t k) const {
    return near.data() + lesser(k, near.size() - 1);
  }
  [[nodiscard]] MIRRORED_FN const T& ghost(std::size_t element) const {
    const GhostRun* run = runs.data();
    for (std::size_t count = runs.size(); count > 1; count -= count / 2) {
      if (run[count / 2].first <= element) run += count / 2;
    }
    return ghosts[lesser(run->packed + (element - run->first), ghosts.size() - 1)];
  }
};

/// Reads an index so that it does not push what it names out of a GPU's cache.
template <std::integral T>
MIRRORED_DETAIL_INLINE MIRRORED_FN T readOnce(const T& index) {
#ifdef __CUDA_ARCH__
  if constexpr (requires { __ldcs(&index); }) return __ldcs(&index);
#endif
  return index;
}

/// The source of a gather. With `InRows`, an index names `width` consecutive elements.
template <Trivial T, bool InRows, Source Index>
struct Gathered {
  static constexpr Traits kTraits{.operands = kOperandsOf<BehindMarker<Index>> + 3,
                                  .isUneven = kTraitsOf<Index>.isUneven,
                                  .gathers = !InRows};

  Index index;
  std::size_t width;
  Divisor byWidth{width};
  NamedElements<T> named{};
  std::size_t firstColumn = 0;

  MIRRORED_DETAIL_INLINE MIRRORED_FN const T& operator[](std::size_t i) const {
    if constexpr (InRows) {
      const std::size_t position = firstColumn + i;
      const std::size_t row = byWidth.into(position);
      return named[(toIndex(index[row]) - row) * width + position];
    } else {
      return named[toIndex(index[i])];
    }
  }

  /// For `someOf`.
  template <std::size_t N>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN auto some(
      const Pack<std::size_t, N>& places) const {
    const auto indices = someOf(index, places);
    return named.find(generate<N>([&](std::size_t k) {
      if constexpr (kIsStored<Index>) {
        return toIndex(readOnce(indices[k]));
      } else {
        return toIndex(indices[k]);
      }
    }));
  }

  [[nodiscard]] auto parts() const { return std::tie(index); }
  [[nodiscard]] Gathered at(const Placed* placed, std::size_t first) const {
    return {placeBehind(index, placed), width, byWidth,
            NamedElements<T>::at(placed + kOperandsOf<BehindMarker<Index>>),
            InRows && width != 0 ? first % width : 0};
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// What `gathered` returns.
template <Element T, bool InRows, Input Index>
struct GatheredInput {
  Operand array;
  std::shared_ptr<const void> owner;
  Index index;

  Gathered<T, InRows, SourceOf<Index>> addTo(OperandList& list) const {
    using S = SourceOf<Index>;
    const std::size_t first = list.size();
    const S source = addAlone(list, index);
    addGather(list, array,
              {integerInput<S>(first), boundsStep(source),
               [source](const Job& job, const Census& census) {
                 runMap(job, CensusKernel<S>{source, census});
               }});
    return {source, rowLengthOf(array.shape)};
  }
};

struct MakeGathered {
  template <Operable C, Input Index>
  [[nodiscard]] auto operator()(const C& array, const Index& index) const {
    if constexpr (checkIntegers<Index>()) {
      return GatheredInput<ValueOf<C>, AnyGrid<C>, HandleOn<Index>>{
          operandOf(array), ownerOf(array), handleOn(index)};
    }
  }
};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// `gathered(v, index)` is an input that gives `v[index[i]]`. If `v` is a grid, an index names a
/// row, and the input is the grid of those rows. `index` is any input of integers.
///
/// A device is sent the elements that its indices name, and `v` stays where it is. The call that
/// reads it blocks to look at an index that is new or has been written, and throws
/// `std::out_of_range` for one outside `v`.
inline constexpr detail::MakeGathered gathered{};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
