#pragma once

#include <optional>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

class Inspector;
struct Operand;

/// What the work on some items touches of one operand.
struct Touched {
  Range items;     ///< As the kernel counts them.
  Range elements;  ///< Where those lie in the operand's container.
};

/// How much work an operand stands for.
struct Length {
  std::size_t items;
  std::size_t elements;
};

/// The most elements that work on n items can touch: `fixed + n * perItem`.
struct Footprint {
  std::size_t fixed = 0;
  std::size_t perItem = 0;
};

/// How far to each side of an item its work reads.
struct Halo {
  std::size_t radius = 0;
  bool wraps = false;  ///< Whether the first item follows the last.
};

/// Tells the runtime which elements of an operand the work on a range of items touches. That is all
/// that it knows of an operand's role, so a new kind of input or output is a new subclass.
class AccessPattern {
 public:
  /// What the work on `items` touches, in a job of `total` items.
  [[nodiscard]] virtual Touched touchedBy(const Operand& operand, Range items,
                                          std::size_t total) const = 0;
  /// The bound by which the job's chunks are sized.
  [[nodiscard]] virtual Footprint footprint(const Operand& operand, std::size_t total) const = 0;

  /// The length that the operand gives the job, if it gives one. All such lengths must agree.
  [[nodiscard]] virtual std::optional<Length> length(const Operand& /*operand*/) const {
    return {};
  }
  /// Throws `std::invalid_argument` if the pattern does not suit the operand.
  virtual void check(const char* /*operation*/, const Operand& /*operand*/) const {}

  /// Whether each item touches elements of its own, in order. Work can then follow the container's
  /// distribution, and an output can be the same elements as an input.
  [[nodiscard]] virtual bool isItemForItem() const { return false; }
  /// If `isItemForItem`: the first item that begins at or after an element of the container.
  [[nodiscard]] virtual std::size_t itemAt(const Operand& /*operand*/,
                                           std::size_t /*element*/) const {
    return 0;
  }

  /// Set if the operand stands for those items of a halo that do not lie beside the part's own in
  /// memory: they are at the other end of the array, or another rank has them.
  [[nodiscard]] virtual std::optional<Halo> farHalo() const { return {}; }
  /// Set if `touchedBy` depends on data. It is then asked only about items that this has resolved.
  [[nodiscard]] virtual Inspector* inspector() const { return nullptr; }

 protected:
  ~AccessPattern() = default;
};

}  // namespace mirrored::detail
