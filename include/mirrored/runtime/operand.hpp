#pragma once

#include <array>
#include <string>

#include "mirrored/runtime/number_format.hpp"
#include "mirrored/runtime/storage.hpp"

// How the runtime sees a container that is handed to it.

namespace mirrored::detail {

inline constexpr std::size_t kMaxRank = 4;

/// The extents of a grid. A flat operand has rank 0.
struct Shape {
  std::size_t rank = 0;
  std::array<std::size_t, kMaxRank> extents{};

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Such as `3 x 4`.
std::string describe(const Shape& shape);

/// The product of the extents. Throws `std::length_error` if a container could not hold it.
std::size_t checkedVolume(const Shape& shape, const char* operation = "MirroredGrid");

/// Which of an operand's items a part needs.
enum class Reach : std::uint8_t {
  own,      ///< Those that it works on.
  whole,    ///< All of them.
  halo,     ///< Its own, and `radius` more on each side.
  wrapped,  ///< What that halo reaches by wrapping round the ends.
  result,   ///< None: the operand receives a reduction's result.
};

class Team;

struct Operand {
  Storage* storage = nullptr;  ///< Null for indices.
  Range range{};
  Shape shape{};
  Access access = Access::read;
  Reach reach = Reach::own;
  std::size_t itemLength = 1;  ///< The elements in an item of work: 1, or a row.
  /// Set if several processes share it. `range` and `shape` are then those of the whole, and
  /// `storage` holds this process's block.
  Team* team = nullptr;
  const NumberFormat* numbers = nullptr;  ///< Set for an output whose elements are numbers.
};

}  // namespace mirrored::detail
