#pragma once

#include "mirrored/skeletons/cpu/basics.hpp"
#include "mirrored/skeletons/cpu/track.hpp"
#include "mirrored/skeletons/operands.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/basics.cuh"
#endif

namespace mirrored {

namespace detail {

/// The source of `f(sources[i]...)`. Its results are sealed, and so have the bits that storing them
/// would give.
template <class F, Source... Sources>
struct Mapped {
  using Result = Evaluated<ResultOf<F, ArgumentOf<Sources>...>>;
  static constexpr Traits kTraits = kTraitsOf<Sources...>;
  static constexpr std::size_t kRank = kSiteRank<Sources...>;

  Mapped(F function, const Sources&... each)
      : f(std::move(function)), sources(each...), space(commonSpace<kRank>(each...)) {}

  F f;
  std::tuple<Sources...> sources;
  Space<kRank> space;

  template <std::size_t Rank>
  MIRRORED_DETAIL_INLINE MIRRORED_FN Result operator[](const Site<Rank>& site) const {
    return resultAt(site, std::index_sequence_for<Sources...>());
  }

  template <std::size_t Rank>
    requires(kRank == 0)
  MIRRORED_DETAIL_INLINE MIRRORED_FN Result operator[](const Spot<Rank>& spot) const {
    return resultAt(spot, std::index_sequence_for<Sources...>());
  }

  // Two calls, so that in the usual one the windows know that they need no edge.
  MIRRORED_DETAIL_INLINE MIRRORED_FN Result operator[](std::size_t i) const {
    if constexpr (kRank == 0) {
      return resultAt(i, std::index_sequence_for<Sources...>());
    } else {
      const Site<kRank> site = space.siteOf(i);
      if (site.zone == Zone::interior) return (*this)[Site<kRank>{i, site.base, Zone::interior}];
      return (*this)[Site<kRank>{i, site.base, Zone::anywhere}];
    }
  }

  /// For `someOf`.
  template <std::size_t N>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN auto some(
      const Pack<std::size_t, N>& places) const {
    return someOfEach(places, std::index_sequence_for<Sources...>());
  }

  [[nodiscard]] const std::tuple<Sources...>& parts() const { return sources; }
  [[nodiscard]] Mapped at(const Placed* placed, std::size_t first) const {
    return withSources(sources, placed, first,
                       [&](const Sources&... pointed) { return Mapped(f, pointed...); });
  }

 private:
  /// The results for what `someOf` has given of each source.
  template <std::copy_constructible... Some>
  struct Results {
    const F& f;
    std::tuple<Some...> arguments;

    MIRRORED_DETAIL_INLINE MIRRORED_FN Result operator[](std::size_t k) const {
      return at(k, std::index_sequence_for<Some...>());
    }
    template <std::size_t... K>
    [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Result at(std::size_t k,
                                                               std::index_sequence<K...>) const {
      return call(f, std::get<K>(arguments)[k]...);
    }
  };

  template <std::size_t N, std::size_t... K>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN auto someOfEach(
      const Pack<std::size_t, N>& places, std::index_sequence<K...>) const {
    return Results<decltype(someOf(std::get<K>(sources), places))...>{
        f, {someOf(std::get<K>(sources), places)...}};
  }

  template <Trivial Where, std::size_t... K>
  MIRRORED_DETAIL_INLINE MIRRORED_FN Result resultAt([[maybe_unused]] const Where& site,
                                                     std::index_sequence<K...>) const {
    return call(f, argumentOf(std::get<K>(sources), site)...);
  }

  template <class... Arguments>
    requires(sizeof...(Arguments) == sizeof...(Sources))
  MIRRORED_DETAIL_INLINE MIRRORED_FN static Result call(const F& f, const Arguments&... arguments) {
#ifdef __CUDA_ARCH__
    return cuda::Sealed<Result, F>{f}(arguments...);
#else
    return cpu::Sealed<Result, F>{f}(arguments...);
#endif
  }
};

/// The `CoordinateCounter`s that a source is or is mapped from, as a tuple.
template <Source S>
std::tuple<> countersIn(const S& /*source*/) {
  return {};
}
template <std::size_t Rank>
auto countersIn(const CoordinateCounter<Rank>& source) {
  return std::tuple(source);
}
template <class F, Source... Sources>
auto countersIn(const Mapped<F, Sources...>& source) {
  return std::apply([](const Sources&... each) { return std::tuple_cat(countersIn(each)...); },
                    source.sources);
}

namespace cpu {

/// On a track, each of its sources has a reader.
template <std::size_t Rank, class F, Source... Sources>
class TrackReader<Rank, Mapped<F, Sources...>> {
  using Whole = Mapped<F, Sources...>;

 public:
  static TrackLimits limitsOf(const Whole& whole, std::size_t axis, std::size_t width) {
    return std::apply(
        [&](const Sources&... each) { return trackLimitsOf<Rank>(axis, width, each...); },
        whole.sources);
  }

  explicit TrackReader(const Whole& whole)
      : f_{whole.f}, readers_(std::make_from_tuple<Readers>(whole.sources)) {}

  void moveTo(const Track<Rank>& track) {
    std::apply([&](auto&... each) { (each.moveTo(track), ...); }, readers_);
  }

  MIRRORED_DETAIL_INLINE typename Whole::Result operator()(std::size_t k,
                                                           const Site<Rank>& site) const {
    return std::apply([&](const auto&... each) { return f_(each(k, site)...); }, readers_);
  }

 private:
  using Readers = std::tuple<TrackReader<Rank, Sources>...>;

  Sealed<typename Whole::Result, F> f_;
  Readers readers_;
};

}  // namespace cpu

/// What `mapped` returns.
template <class F, Input... Inputs>
struct MappedInput {
  F f;
  std::tuple<Inputs...> inputs;

  Mapped<F, SourceOf<Inputs>...> addTo(OperandList& list) const {
    const auto addEach = [&](const Inputs&... in) {
      return Mapped<F, SourceOf<Inputs>...>{f, detail::addInput(list, in)...};
    };
    return std::apply(addEach, inputs);
  }
};

struct MakeMapped {
  template <class F, Input... Inputs>
  [[nodiscard]] auto operator()(F f, const Inputs&... in) const {
    if constexpr (FunctionCheck<F, ArgumentOf<SourceOf<Inputs>>...>::value)
      return MappedInput<F, HandleOn<Inputs>...>{std::move(f), {handleOn(in)...}};
  }
};

}  // namespace detail

/// `mapped(f, in...)` is an input that gives `f(in[i]...)`, which is computed where it is used and
/// never stored. A device is sent what the inputs need.
inline constexpr detail::MakeMapped mapped{};

}  // namespace mirrored
