#pragma once

#include <optional>
#include <span>

#include "mirrored/runtime/region.hpp"

namespace mirrored::detail {

class Inspector;
class Storage;
struct Operand;

/// What the work on some items touches of one operand.
struct Touched {
  Range items;     ///< As the kernel counts them.
  Range elements;  ///< Where those lie in `storage`.
  /// The operand's container, unless the pattern names an array that stands in for it, such as a
  /// packed copy of scattered elements.
  Storage* storage = nullptr;
  Range gap{};  ///< Those of `items` that `elements` leave out, counted from the first.
};

/// How much work an operand stands for.
struct Length {
  std::size_t items;
  std::size_t elements;
};

/// The elements that work on n items is expected to touch: `fixed + n * perItem`. Chunks are halved
/// where that turns out too low.
struct Footprint {
  std::size_t fixed = 0;
  std::size_t perItem = 0;

  [[nodiscard]] std::size_t upTo(std::size_t items) const { return fixed + items * perItem; }
};

/// How far to each side of an item its work reads.
struct Halo {
  std::size_t radius = 0;
  bool wraps = false;       ///< Whether the first item follows the last.
  std::size_t variant = 0;  ///< A hash of all else that decides which rows it reads.
};

/// The only elements that the work changes of an operand that it updates.
struct Scattered {
  std::span<const Range> runs{};  ///< Sorted. If there are none, any element may change.
  bool needsOldValues = true;
};

/// Tells the runtime which elements of an operand the work on a range of items touches. That is all
/// that it knows of an operand's role, so a new kind of input or output is a new subclass.
class AccessPattern {
 public:
  /// What the work on `items` touches.
  [[nodiscard]] virtual Touched touchedBy(const Operand& operand, Range items) const = 0;
  /// The estimate by which the job's chunks are sized.
  [[nodiscard]] virtual Footprint footprint(const Operand& operand) const = 0;

  /// The length that the operand gives the job, if it gives one. All such lengths must agree.
  [[nodiscard]] virtual std::optional<Length> length(const Operand& /*operand*/) const {
    return {};
  }
  /// Whether that length follows from the job's other operands.
  [[nodiscard]] virtual bool takesExtents() const { return false; }
  /// Throws `std::invalid_argument` if the pattern does not suit the operand.
  virtual void check(const char* /*operation*/, const Operand& /*operand*/) const {}

  /// Whether each item touches elements of its own, in order. An output can then be the same
  /// elements as an input.
  [[nodiscard]] virtual bool isItemForItem() const { return false; }
  /// Whether later items touch later elements, so that work can follow the container's
  /// distribution.
  [[nodiscard]] virtual bool canLead() const { return isItemForItem(); }
  /// If `canLead`: the first item that begins at or after an element of the container.
  [[nodiscard]] virtual std::size_t itemAt(const Operand& /*operand*/,
                                           std::size_t /*element*/) const {
    return 0;
  }
  /// Set if all the items together touch only this part of a grid.
  [[nodiscard]] virtual std::optional<Region> region(const Operand& /*operand*/) const {
    return {};
  }

  /// For an operand of `Mode::update` in a job of one item.
  [[nodiscard]] virtual Scattered scattered() const { return {}; }

  /// Set if the operand stands for those rows of a window that do not lie beside the part's own in
  /// memory: they are at the other end of the array, or another rank has them. The operand before
  /// it has the near rows.
  [[nodiscard]] virtual std::optional<Halo> farHalo() const { return {}; }
  /// Set if `touchedBy` depends on data. It is then asked only about items that this has inspected.
  [[nodiscard]] virtual Inspector* inspector() const { return nullptr; }
  /// Whether the inspector of another operand answers for this one too.
  [[nodiscard]] virtual bool isIndirect() const { return false; }

 protected:
  ~AccessPattern() = default;
};

}  // namespace mirrored::detail
