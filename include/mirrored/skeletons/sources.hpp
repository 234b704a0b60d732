#pragma once

#include <array>
#include <tuple>

#include "mirrored/containers/span.hpp"
#include "mirrored/runtime/job.hpp"
#include "mirrored/skeletons/values.hpp"

// How kernels see their operands. `source[i]` is the argument for element i of a part. `at` points
// a source to a part, given where its operand was placed and the part's first element.

namespace mirrored::detail {

template <class S>
concept Source = Trivial<S> && requires(const S source, const Placed& placed, std::size_t i) {
  source[i];
  { source.at(placed, i) } -> std::same_as<S>;
};

template <Source S>
using ArgumentOf = decltype(std::declval<const S&>()[0]);

template <Trivial T>
struct Elements {
  const T* data = nullptr;

  MIRRORED_FN const T& operator[](std::size_t i) const { return data[i]; }
  [[nodiscard]] Elements at(const Placed& placed, std::size_t /*first*/) const {
    return {reinterpret_cast<const T*>(placed.data)};
  }
};

template <Trivial T>
struct AllElements {
  Span<const T> all;

  MIRRORED_FN Span<const T> operator[](std::size_t /*i*/) const { return all; }
  [[nodiscard]] AllElements at(const Placed& placed, std::size_t /*first*/) const {
    return {{reinterpret_cast<const T*>(placed.data), placed.items.size()}};
  }
};

struct Counter {
  std::size_t start = 0;

  MIRRORED_FN std::size_t operator[](std::size_t i) const { return start + i; }
  [[nodiscard]] static Counter at(const Placed& /*placed*/, std::size_t first) { return {first}; }
};

template <std::size_t Rank>
  requires(Rank >= 1)
struct CoordinateCounter {
  std::array<std::size_t, Rank> extents;
  std::size_t start = 0;

  MIRRORED_FN std::array<std::size_t, Rank> operator[](std::size_t i) const {
    std::array<std::size_t, Rank> position{};
    std::size_t rest = start + i;
    for (std::size_t axis = Rank - 1; axis > 0; --axis) {
      position[axis] = rest % extents[axis];
      rest /= extents[axis];
    }
    position[0] = rest;
    return position;
  }
  /// The inverse of `[]`. It wraps round for a position before `start`.
  [[nodiscard]] MIRRORED_FN std::size_t indexOf(
      const std::array<std::size_t, Rank>& position) const {
    std::size_t index = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) index = index * extents[axis] + position[axis];
    return index - start;
  }
  [[nodiscard]] CoordinateCounter at(const Placed& /*placed*/, std::size_t first) const {
    return {extents, first};
  }
};

/// Calls `run` with the sources pointed to a part. `placed` has an entry for each.
template <Source... Sources, std::invocable<Sources...> Run>
void withSources(const std::tuple<Sources...>& sources, const Placed* placed, std::size_t first,
                 const Run& run) {
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    run(std::get<K>(sources).at(placed[K], first)...);
  }(std::index_sequence_for<Sources...>());
}

/// Receives a function's result, or element `K` of it if the result is a tuple.
template <Trivial T, bool Tied = false, std::size_t K = 0>
struct Sink {
  using Value = T;

  T* data;

  explicit Sink(const Placed* placed) : data(reinterpret_cast<T*>(placed[K].data)) {}

  template <class Result>
  MIRRORED_FN static T pick(const Result& result) {
    if constexpr (Tied) {
      return static_cast<T>(std::get<K>(result));
    } else {
      return static_cast<T>(result);
    }
  }
};

/// All the outputs of a map.
template <Trivial... Each>
struct Sinks : Each... {
  static constexpr std::size_t kCount = sizeof...(Each);

  explicit Sinks(const Placed* placed) : Each(placed)... {}

  /// Reads all of `result`, which may refer to the outputs, before it writes any of them.
  template <class Result>
  MIRRORED_FN void store(std::size_t i, const Result& result) const {
    write(i, Each::pick(result)...);
  }

 private:
  MIRRORED_FN void write(std::size_t i, typename Each::Value... values) const {
    (new (Each::data + i) typename Each::Value(values), ...);
  }
};

}  // namespace mirrored::detail
