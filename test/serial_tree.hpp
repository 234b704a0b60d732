#pragma once

#include <bit>
#include <cstddef>
#include <mirrored/device/annotations.hpp>

/// Neither associative nor commutative, so each tree has a result of its own.
struct HashPair {
  MIRRORED_FN unsigned operator()(unsigned a, unsigned b) const { return (a ^ a >> 7U) * 31 + b; }
};

/// The tree that reductions promise, over `count` leaves that lie `stride` apart.
inline unsigned serialTree(const unsigned* first, std::size_t count, std::size_t stride) {
  if (count == 1) return *first;
  const std::size_t left = std::bit_floor(count - 1);
  return HashPair{}(serialTree(first, left, stride),
                    serialTree(first + left * stride, count - left, stride));
}
