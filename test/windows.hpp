#pragma once

#include <mirrored/skeletons/inputs/window.hpp>

#include "edges.hpp"
#include "spread.hpp"

/// Depends on every element of a window of rank 2, and on their order.
struct HashRectangle {
  MIRRORED_FN unsigned operator()(mirrored::Window<unsigned> w) const {
    unsigned hash = 0;
    for (std::ptrdiff_t dy = -w.radius(0); dy <= w.radius(0); ++dy) {
      for (std::ptrdiff_t dx = -w.radius(1); dx <= w.radius(1); ++dx) hash = hash * 31 + w(dy, dx);
    }
    return hash;
  }
};

/// Windows of any kind on a grid of rank 2, and what `HashRectangle` gives for them.
struct AnyWindows {
  using Pair = mirrored::Coordinates<2>;

  AnyWindows(Chance& chance, Pair extents) : extents(extents) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      radius[axis] = chance.below(chance.below(8) == 0 ? 14 : 3);
      factor[axis] = 1 + chance.below(3);
    }
    const bool isUniform = chance.coin();
    for (Rule& rule : rules) rule = kRules.at(chance.below(kRules.size()));
    if (isUniform) rules.fill(rules[0]);
  }

  template <class Source>
  [[nodiscard]] auto on(const Source& source) const {
    const auto edge = [&](unsigned face) {
      return rules.at(face) == Rule::constant ? mirrored::Edge::constant(kOutside + face)
                                              : edgeOf(rules.at(face));
    };
    return mirrored::window(source, radius, {edge(0), edge(1), edge(2), edge(3)});
  }

  /// For the windows at `positions`, of which `centreOf(axis, position)` gives the centres.
  [[nodiscard]] std::vector<unsigned> hashes(std::span<const unsigned> values, Pair positions,
                                             const auto& centreOf) const {
    std::vector<unsigned> all(positions[0] * positions[1]);
    const auto ry = static_cast<std::ptrdiff_t>(radius[0]);
    const auto rx = static_cast<std::ptrdiff_t>(radius[1]);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto y = static_cast<std::ptrdiff_t>(centreOf(0, i / positions[1]));
      const auto x = static_cast<std::ptrdiff_t>(centreOf(1, i % positions[1]));
      for (std::ptrdiff_t dy = -ry; dy <= ry; ++dy) {
        for (std::ptrdiff_t dx = -rx; dx <= rx; ++dx)
          all[i] = all[i] * 31 + read(values, y + dy, x + dx);
      }
    }
    return all;
  }

  Pair extents;
  Pair radius{};
  Pair factor{};  ///< A stride or repeat.
  std::array<Rule, 4> rules{};

 private:
  [[nodiscard]] unsigned read(std::span<const unsigned> values, std::ptrdiff_t y,
                              std::ptrdiff_t x) const {
    const unsigned rowFace = y < 0 ? 0 : 1;
    const unsigned columnFace = x < 0 ? 2 : 3;
    const auto row = serialIndex(rules.at(rowFace), y, extents[0]);
    const auto column = serialIndex(rules.at(columnFace), x, extents[1]);
    if (!column || !row) return kOutside + (column ? rowFace : columnFace);
    return values[*row * extents[1] + *column];
  }
};
