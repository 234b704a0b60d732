#pragma once

#include <tuple>

#include "mirrored/containers/grid_span.hpp"
#include "mirrored/runtime/job.hpp"
#include "mirrored/skeletons/divisor.hpp"
#include "mirrored/skeletons/sites.hpp"

// How kernels see their inputs. `source[i]` is the argument for element i of a part. `at` points a
// source to a part, given where its operands were placed and the part's first position. One that
// is made of others gives them by `parts`.

namespace mirrored::detail {

template <class S>
concept Source = std::is_copy_constructible_v<S> &&
                 requires(const S source, const Placed* placed, std::size_t i) {
                   source[i];
                   source.at(placed, i);
                 };

template <Source S>
using ArgumentOf = decltype(std::declval<const S&>()[std::size_t{}]);

/// What skeletons must know of a source or sink. One that is not plain has a member `kTraits`.
struct Traits {
  std::size_t operands = 1;
  std::size_t rank = 0;       ///< That of its `space`, if it is read by `Site`.
  std::size_t siteBytes = 0;  ///< The size of the elements that it has at a site.
  bool hasLength = true;
  bool takesExtents = false;  ///< Whether its extents are those of the other operands.
  bool isUneven = false;      ///< Whether elements may differ much in their work.
  bool gathers = false;       ///< Whether it reads an index, and then what that names.

  /// Those of two together.
  friend constexpr Traits operator+(const Traits& a, const Traits& b) {
    return {a.operands + b.operands,    std::max(a.rank, b.rank),         a.siteBytes + b.siteBytes,
            a.hasLength || b.hasLength, a.takesExtents || b.takesExtents, a.isUneven || b.isUneven,
            a.gathers || b.gathers};
  }
};

template <class S>
inline constexpr Traits kOwnTraits{};
template <class S>
  requires requires { S::kTraits; }
inline constexpr Traits kOwnTraits<S> = S::kTraits;

template <class... S>
inline constexpr Traits kTraitsOf =
    (Traits{.operands = 0, .hasLength = false} + ... + kOwnTraits<S>);
template <class... S>
inline constexpr std::size_t kOperandsOf = kTraitsOf<S...>.operands;
template <class... S>
inline constexpr std::size_t kSiteRank = kTraitsOf<S...>.rank;
template <class... S>
inline constexpr bool kHasLength = kTraitsOf<S...>.hasLength;

template <Trivial T>
struct Elements {
  const T* data = nullptr;

  MIRRORED_FN const T& operator[](std::size_t i) const { return data[i]; }
  [[nodiscard]] Elements at(const Placed* placed, std::size_t /*first*/) const {
    return {reinterpret_cast<const T*>(placed->data)};
  }
};

/// Whether a source is the consecutive elements of a container.
template <class S>
inline constexpr bool kIsStored = false;
template <Trivial T>
inline constexpr bool kIsStored<Elements<T>> = true;

/// Whether a source has a member `some` for `someOf`.
template <class S>
concept ReadsTogether = kOwnTraits<S>.gathers && kSiteRank<S> == 0;

/// What `someOf` gives for any other source.
template <Source S, std::size_t N>
struct AtPlaces {
  const S& source;
  Pack<std::size_t, N> places;

  MIRRORED_DETAIL_INLINE MIRRORED_FN decltype(auto) operator[](std::size_t k) const {
    return source[places[k]];
  }
};

/// Something whose `[k]` is `source[places[k]]`. A gather reads all its indices now. One by one, a
/// GPU would wait for each before it asked for the next.
template <Source S, std::size_t N>
MIRRORED_DETAIL_INLINE MIRRORED_FN auto someOf(const S& source,
                                               const Pack<std::size_t, N>& places) {
  if constexpr (ReadsTogether<S>) {
    return source.some(places);
  } else {
    return AtPlaces<S, N>{source, places};
  }
}

/// `All` is a `Span` or a `GridSpan`.
template <Trivial All>
struct AllElements {
  static constexpr Traits kTraits{.hasLength = false};

  All all;

  MIRRORED_FN All operator[](std::size_t /*i*/) const { return all; }
  [[nodiscard]] AllElements at(const Placed* placed, std::size_t /*first*/) const {
    using Flat = Span<const typename All::value_type>;
    AllElements pointed = *this;
    static_cast<Flat&>(pointed.all) = {
        reinterpret_cast<const typename All::value_type*>(placed->data), placed->items.size()};
    return pointed;
  }
};

struct Counter {
  std::size_t start = 0;

  MIRRORED_FN std::size_t operator[](std::size_t i) const { return start + i; }
  [[nodiscard]] static Counter at(const Placed* /*placed*/, std::size_t first) { return {first}; }
};

/// An element of a part, for a kernel that knows its coordinates already.
template <std::size_t Rank>
  requires(Rank >= 1)
struct Spot {
  std::size_t index;
  std::array<std::size_t, Rank> coordinates;
};

template <std::size_t Rank>
  requires(Rank >= 1)
struct CoordinateCounter {
  explicit CoordinateCounter(const std::array<std::size_t, Rank>& extents) : extents(extents) {
    for (std::size_t axis = 1; axis < Rank; ++axis) byExtent[axis - 1] = Divisor(extents[axis]);
  }

  std::array<std::size_t, Rank> extents;
  std::array<Divisor, Rank - 1> byExtent;  ///< For the axes after the first.
  std::size_t start = 0;

  MIRRORED_FN std::array<std::size_t, Rank> operator[](std::size_t i) const {
    std::array<std::size_t, Rank> position{};
    std::size_t rest = start + i;
    for (std::size_t axis = Rank - 1; axis > 0; --axis) {
      const std::size_t outer = byExtent[axis - 1].into(rest);
      position[axis] = rest - outer * extents[axis];
      rest = outer;
    }
    position[0] = rest;
    return position;
  }
  MIRRORED_FN std::array<std::size_t, Rank> operator[](const Site<Rank>& site) const {
    const PerAxis given = site.position();
    std::array<std::size_t, Rank> position{};
    for (std::size_t axis = 0; axis < Rank; ++axis)
      position[Rank - 1 - axis] = static_cast<std::size_t>(given[axis]);
    return position;
  }
  MIRRORED_FN std::array<std::size_t, Rank> operator[](const Spot<Rank>& spot) const {
    return spot.coordinates;
  }
  /// The inverse of `[]`. It wraps round for a position before `start`.
  [[nodiscard]] MIRRORED_FN std::size_t indexOf(
      const std::array<std::size_t, Rank>& position) const {
    std::size_t index = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) index = index * extents[axis] + position[axis];
    return index - start;
  }
  [[nodiscard]] CoordinateCounter at(const Placed* /*placed*/, std::size_t first) const {
    CoordinateCounter pointed = *this;
    pointed.start = first;
    return pointed;
  }
};

/// Points a source to the positions of a marker, whose operands follow that.
template <Source S>
S placeBehind(const S& source, const Placed* marker) {
  return source.at(marker + 1, marker->items.begin);
}

/// The source of a job that reads an input behind a marker.
template <Source S>
struct BehindMarker {
  static constexpr Traits kTraits{.operands = 1 + kOperandsOf<S>};

  S source;

  ArgumentOf<S> operator[](std::size_t i) const { return source[i]; }
  [[nodiscard]] auto parts() const { return std::tie(source); }
  [[nodiscard]] S at(const Placed* placed, std::size_t /*first*/) const {
    return placeBehind(source, placed);
  }
};

/// Calls `run` with the sources pointed to a part. `placed` has the operands of each in turn.
template <Source... Sources, class Run>
decltype(auto) withSources(const std::tuple<Sources...>& sources,
                           [[maybe_unused]] const Placed* placed,
                           [[maybe_unused]] std::size_t first, const Run& run) {
  const auto next = [&]([[maybe_unused]] const auto& source) {
    using S = std::remove_cvref_t<decltype(source)>;
    return source.at(std::exchange(placed, placed + kOperandsOf<S>), first);
  };
  return std::apply(
      [&](const Sources&... each) -> decltype(auto) {
        return std::apply(run, std::tuple<decltype(next(each))...>{next(each)...});
      },
      sources);
}

}  // namespace mirrored::detail
