#pragma once

#include <array>
#include <string>

#include "mirrored/runtime/number_format.hpp"
#include "mirrored/runtime/patterns.hpp"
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

/// What a job does with the elements that it touches of an operand.
enum class Mode : std::uint8_t {
  read,
  write,    ///< Each is written by the work on one item. Their old values are not read.
  combine,  ///< Each gets the combination of the work on all items, once everything has been read.
};

class Partition;
class Team;

/// One container's role in a job. An input may have several, such as the two sides of its halo.
struct Operand {
  Storage* storage = nullptr;  ///< Null for indices.
  Range range{};
  Shape shape{};
  Mode mode = Mode::read;
  const AccessPattern* pattern = &kOwnItems;  ///< It must outlive the job.
  std::size_t itemLength = 1;                 ///< The elements in an item of work: 1, or a row.
  const NumberFormat* numbers = nullptr;      ///< Set for an output whose elements are numbers.
  /// Set if several processes share it. `range` and `shape` are then those of the whole, and
  /// `storage` holds this process's part.
  Team* team = nullptr;
  const Partition* rows = nullptr;  ///< With a `team`: each process's rows.

  [[nodiscard]] Access access() const { return mode == Mode::read ? Access::read : Access::write; }
  [[nodiscard]] Touched touchedBy(Range items, std::size_t total) const {
    return pattern->touchedBy(*this, items, total);
  }
  [[nodiscard]] std::optional<Length> length() const { return pattern->length(*this); }
};

}  // namespace mirrored::detail
