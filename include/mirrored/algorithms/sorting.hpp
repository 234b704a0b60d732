#pragma once

#include <bit>
#include <vector>

#include "mirrored/algorithms/steps.hpp"
#include "mirrored/runtime/indirect.hpp"

// The untyped side of `sort` and `sortByKey`. A *record* is a key with its values, each of which is
// in a column of its own.

namespace mirrored::detail {

/// The position of a record among those of one kernel.
using Place = std::uint32_t;

/// What is known of some keys that are numbers.
struct KeyHints {
  std::uint64_t varying = ~std::uint64_t{0};  ///< The bits in which they may differ.
  bool hasNan = false;
  IndexBounds bounds{0, SIZE_MAX};  ///< Of integers.

  /// The bits that a radix sort must look at.
  [[nodiscard]] Range bitsIn(std::size_t keyBytes) const {
    const Range all{static_cast<std::size_t>(std::countr_zero(varying)),
                    static_cast<std::size_t>(std::bit_width(varying))};
    return all.intersect({0, 8 * keyBytes});
  }
};

/// What one kernel is to do. Its operands are the `Spare` bytes, and then the input and the output
/// of each column. An output that has no input is updated.
struct Ordering {
  std::size_t count;
  std::vector<std::size_t> ends;  ///< Of sorted runs, which it merges. With none, it sorts.
  KeyHints hints{};
  std::vector<std::size_t> columnBytes{};  ///< The size of a record in each column.
};

/// Working memory, of which a kernel takes up to four arrays.
class Spare {
 public:
  /// The most that `paddingFor` gives.
  static constexpr std::size_t kMostPadding = 1024;
  /// The bytes that aligning the arrays may lose.
  static std::size_t paddingFor(std::size_t count, std::size_t keyBytes) {
    return 4 * alignmentFor(count, keyBytes);
  }

  Spare(const Placed& bytes, std::size_t count, std::size_t keyBytes)
      : rest_(bytes.data, bytes.items.size()),
        count_(count),
        alignment_(alignmentFor(count, keyBytes)) {}

  /// Room for a `T` for each record.
  template <std::copyable T>
  T* take() {
    T* const taken = reinterpret_cast<T*>(rest_.data());
    rest_ = rest_.subspan(roundUp(count_ * sizeof(T), alignment_));
    return taken;
  }
  /// What has not been taken.
  [[nodiscard]] std::span<std::byte> rest() const { return rest_; }

 private:
  static std::size_t alignmentFor(std::size_t count, std::size_t keyBytes) {
    return count >= kMostPadding || keyBytes % 32 == 0 ? kMostPadding / 4 : 16;
  }

  std::span<std::byte> rest_;
  std::size_t count_;
  std::size_t alignment_;
};

/// The kernels of a sort.
struct SortSteps {
  Step<const Ordering&> order;
  /// Gives samples their places in merged order. The operands are their keys, which are sorted
  /// runs; the `std::size_t` ends of those runs; and a `Place` for each.
  Step<> place;
  /// Blocks for a look at a job's keys. It is empty unless they are sorted by their digits.
  std::function<KeyHints(const Job&)> survey{};
  bool hasFloatKeys = false;
  /// Whether the keys are sorted with their places, by which the values are then moved.
  bool permutes = false;
  bool descends = false;  ///< Whether keys that are sorted by their digits come greatest first.
};

/// Sorts the containers that are a job's operands by the first of them.
void runSort(const Job& job, const SortSteps& steps);

}  // namespace mirrored::detail
