#include "mirrored/runtime/partition.hpp"

#include <cmath>
#include <numeric>

namespace mirrored::detail {

Partition Partition::even(std::size_t total, int parts) {
  Partition partition;
  const auto count = static_cast<std::size_t>(parts);
  for (std::size_t k = 1; k <= count; ++k)
    partition.ends_.push_back(total / count * k + total % count * k / count);
  return partition;
}

Partition Partition::weighted(std::size_t total, std::span<const double> weights) {
  Partition partition;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  double upToHere = 0;
  for (const double weight : weights) {
    upToHere += weight;
    const auto end = std::llround(upToHere / sum * static_cast<double>(total));
    partition.ends_.push_back(static_cast<std::size_t>(end));
  }
  return partition;
}

}  // namespace mirrored::detail
