#include "mirrored/runtime/partition.hpp"

#include <cmath>
#include <numeric>

namespace mirrored::detail {

Partition Partition::even(std::size_t total, int parts, std::pmr::memory_resource* memory) {
  Partition partition(memory);
  const auto count = static_cast<std::size_t>(parts);
  partition.ends_.reserve(count);
  for (std::size_t k = 1; k <= count; ++k)
    partition.ends_.push_back(total / count * k + total % count * k / count);
  return partition;
}

Partition Partition::weighted(std::size_t total, std::span<const double> weights,
                              std::pmr::memory_resource* memory) {
  Partition partition(memory);
  partition.ends_.reserve(weights.size());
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
