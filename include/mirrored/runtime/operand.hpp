#pragma once

#include "mirrored/runtime/number_format.hpp"
#include "mirrored/runtime/patterns.hpp"
#include "mirrored/runtime/storage.hpp"

// How the runtime sees a container that is handed to it.

namespace mirrored::detail {

/// What a job does with the elements that it touches of an operand.
enum class Mode : std::uint8_t {
  read,
  write,    ///< Each is written by the work on one item. Their old values are not read.
  update,   ///< Some are written, and the others keep their values.
  combine,  ///< Each gets the combination of the work on all items, once everything has been read.
};

class Partition;
class Team;

/// One container's role in a job. An input may have several, such as the two sides of its halo.
struct Operand {
  Storage* storage = nullptr;  ///< Null for indices.
  Range range{};
  Shape shape{};  ///< That of the work, which need not be the container's.
  Mode mode = Mode::read;
  const AccessPattern* pattern = &kOwnItems;  ///< It must outlive the job.
  std::size_t itemLength = 1;                 ///< The positions in an item of work: 1, or a row.
  const NumberFormat* numbers = nullptr;      ///< Set for an output whose elements are numbers.
  /// Set if several processes share it. `range` and `shape` are then those of the whole, and
  /// `storage` holds this process's part.
  Team* team = nullptr;
  const Partition* rows = nullptr;  ///< With a `team`: each process's rows.
  /// Whether the kernel writes all that it updates, and is quicker if that goes to new memory.
  bool prefersNewMemory = false;

  [[nodiscard]] Access access() const {
    if (mode == Mode::update) return Access::readWrite;
    return mode == Mode::read ? Access::read : Access::write;
  }
  [[nodiscard]] Touched touchedBy(Range items) const {
    Touched touched = pattern->touchedBy(*this, items);
    if (touched.storage == nullptr) touched.storage = storage;
    return touched;
  }
  [[nodiscard]] std::optional<Length> length() const { return pattern->length(*this); }
  /// The positions that some items stand for: the indices that the user's function is called for.
  [[nodiscard]] Range positionsOf(Range items) const { return items.scaled(itemLength); }
};

/// Whether an operand gives its job the extents of a grid.
inline bool hasExtents(const Operand& operand) {
  return operand.shape.rank > 1 && operand.length();
}

}  // namespace mirrored::detail
