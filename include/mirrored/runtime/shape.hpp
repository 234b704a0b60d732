#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace mirrored::detail {

inline constexpr std::size_t kMaxRank = 4;

/// The extents of a grid. A flat operand has rank 0.
struct Shape {
  std::size_t rank = 0;
  std::array<std::size_t, kMaxRank> extents{};

  // The array's own comparison is a call of `memcmp`.
  friend bool operator==(const Shape& a, const Shape& b) {
    for (std::size_t k = 0; k < kMaxRank; ++k) {
      if (a.extents[k] != b.extents[k]) return false;
    }
    return a.rank == b.rank;
  }
};

/// The elements for each index along the first axis.
inline std::size_t rowLengthOf(const Shape& shape) {
  std::size_t length = 1;
  for (std::size_t k = 1; k < shape.rank; ++k) length *= shape.extents[k];
  return length;
}

/// Such as `3 x 4`.
std::string describe(const Shape& shape);

/// The product of the extents. Throws `std::length_error` if a container could not hold it.
std::size_t checkedVolume(const Shape& shape, const char* operation = "MirroredGrid");

}  // namespace mirrored::detail
