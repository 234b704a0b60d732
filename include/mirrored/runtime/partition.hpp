#pragma once

#include <algorithm>
#include <span>

#include "mirrored/coherence/range.hpp"
#include "mirrored/coherence/short_list.hpp"

namespace mirrored::detail {

/// Cuts the indices from 0 into consecutive parts, one for each worker: a device or a rank. The
/// parts may differ in size, and any may be empty.
class Partition {
 public:
  /// `parts` parts of `total` indices, whose sizes differ by at most one.
  static Partition even(std::size_t total, int parts);
  /// Parts of `total` indices in proportion to `weights`, whose sum must be positive.
  static Partition weighted(std::size_t total, std::span<const double> weights);

  /// Adds a part of `size` indices for the next worker.
  void append(std::size_t size) { ends_.push_back(total() + size); }
  /// Replaces each index by `factor` of them.
  void scale(std::size_t factor) {
    for (std::size_t& end : ends_) end *= factor;
  }

  [[nodiscard]] int partCount() const { return static_cast<int>(ends_.size()); }
  [[nodiscard]] std::size_t total() const { return ends_.empty() ? 0 : ends_.back(); }
  /// The indices of one worker. Those after the last have none.
  [[nodiscard]] Range part(int worker) const {
    if (worker >= partCount()) return {total(), total()};
    const auto k = static_cast<std::size_t>(worker);
    return {k == 0 ? 0 : ends_[k - 1], ends_[k]};
  }
  /// The worker whose part has `index`, which must be below the total.
  [[nodiscard]] int ownerOf(std::size_t index) const {
    return static_cast<int>(std::ranges::upper_bound(ends_, index) - ends_.begin());
  }

 private:
  ShortList<std::size_t, 8> ends_;
};

}  // namespace mirrored::detail
