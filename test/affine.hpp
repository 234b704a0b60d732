#pragma once

#include <mirrored/device/annotations.hpp>
#include <random>
#include <vector>

/// The map `a x + b`. Composing is associative and exact, but does not commute.
struct Affine {
  unsigned a;
  unsigned b;

  friend bool operator==(const Affine&, const Affine&) = default;
};

/// Applies the left map first.
struct Compose {
  MIRRORED_FN Affine operator()(Affine left, Affine right) const {
    return {left.a * right.a, left.b * right.a + right.b};
  }
};

/// The factors are odd, so that no map is forgotten.
inline std::vector<Affine> randomMaps(std::size_t count) {
  std::mt19937 random(count);
  std::vector<Affine> maps(count);
  for (Affine& map : maps)
    map = {static_cast<unsigned>(random()) | 1U, static_cast<unsigned>(random())};
  return maps;
}

/// Sizes around those of packs, warps, tiles and blocks.
inline const std::vector<std::size_t> kAwkwardSizes{
    1, 2, 3, 31, 33, 127, 129, 511, 1024, 1025, 4097, 8192, 8193, 100'003, 262'145, 600'001};
