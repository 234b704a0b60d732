#pragma once

#include "mirrored/skeletons/operands.hpp"
#include "mirrored/skeletons/random.hpp"

namespace mirrored {

namespace detail {

struct Randoms {
  std::uint64_t seed;
  std::uint64_t step;
  std::size_t start = 0;

  MIRRORED_FN Random operator[](std::size_t i) const { return {seed, step, start + i}; }
  [[nodiscard]] Randoms at(const Placed* /*placed*/, std::size_t first) const {
    return {seed, step, first};
  }
};

struct MakeRandoms {
  [[nodiscard]] SimpleInput<Randoms> operator()(std::size_t count, std::uint64_t seed,
                                                std::uint64_t step = 0) const {
    return {{nullptr, {0, count}}, {seed, step}, {}};
  }
};

}  // namespace detail

/// `randoms(count, seed, step = 0)` is an input that gives each element a `Random` of its own, to
/// be taken by value. Its stream depends only on the seed, the step and the element's index.
inline constexpr detail::MakeRandoms randoms{};

}  // namespace mirrored
