#pragma once

#include <tuple>

#include "mirrored/skeletons/box_layout.hpp"
#include "mirrored/skeletons/move_only.hpp"

// How kernels see the outputs of a map, which are the job's first operands.

namespace mirrored::detail {

/// Receives a function's result, or element `K` of it if the result is a tuple.
template <Trivial T, bool Tied = false, std::size_t K = 0>
struct Sink {
  using Value = T;
  using Plain = Sink;
  static constexpr bool kIsTied = Tied;

  T* data = nullptr;

  void moveTo(const Placed* placed, std::size_t /*start*/) {
    data = reinterpret_cast<T*>(placed[K].data);
  }
  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_FN T* addressOf(const Site<Rank>& site) const {
    return data + site.index;
  }

  template <class Result>
  MIRRORED_FN static T pick(const Result& result) {
    if constexpr (Tied) {
      return detail::convertTo<T>(std::get<K>(result));
    } else {
      return detail::convertTo<T>(result);
    }
  }
};

/// The same for a box.
template <Trivial Plain, std::size_t Rank, std::size_t K>
struct BoxSink : Plain {
  static constexpr Traits kTraits{.rank = Rank};

  BoxLayout<Rank> layout;

  void moveTo(const Placed* placed, std::size_t start) {
    Plain::moveTo(placed, start);
    layout.moveTo(start, placed[K].items.begin);
  }
  template <std::size_t SiteRank>
  [[nodiscard]] MIRRORED_FN auto* addressOf(const Site<SiteRank>& site) const {
    return this->data + layout.placeOf(site);
  }
};

/// What has a sink's `space`, if anything has.
template <Trivial S>
const auto& layoutOf(const S& sink) {
  if constexpr (kSiteRank<S> != 0) {
    return sink.layout;
  } else {
    return sink;
  }
}

/// All the outputs of a map.
template <Trivial... Each>
struct Sinks : Each... {
  static constexpr Traits kTraits = kTraitsOf<Each...>;

  [[nodiscard]] Sinks at(const Placed* placed, std::size_t start) const {
    Sinks pointed = *this;
    (static_cast<Each&>(pointed).moveTo(placed, start), ...);
    return pointed;
  }

  /// Sinks whose element 0 is that of a site. They hold along the fastest axis.
  template <std::size_t Rank>
  [[nodiscard]] MIRRORED_FN auto from(const Site<Rank>& site) const {
    return Sinks<typename Each::Plain...>{{static_cast<const Each&>(*this).addressOf(site)}...};
  }

  /// `result` in the outputs' types, and so with no reference to the function's arguments.
  template <class Result>
  MIRRORED_DETAIL_INLINE MIRRORED_FN static auto convert(const Result& result) {
    if constexpr ((Each::kIsTied && ...)) {
      return std::tuple<typename Each::Value...>(Each::pick(result)...);
    } else {
      return (Each::pick(result), ...);
    }
  }

  /// Reads all of `result`, which may refer to the outputs, before it writes any of them.
  template <class Result>
  MIRRORED_FN void store(std::size_t i, const Result& result) const {
    write(i, Each::pick(result)...);
  }

 private:
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  MIRRORED_FN void write(std::size_t i, typename Each::Value... values) const {
    (new (Each::data + i) typename Each::Value(detail::copyOf(values)), ...);
  }
};

}  // namespace mirrored::detail
