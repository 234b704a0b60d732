#include <algorithm>
#include <cmath>
#include <numeric>

#include "mirrored/device/message.hpp"
#include "mirrored/runtime/arguments.hpp"
#include "runtime/splitter.hpp"

namespace mirrored {

Distribution Distribution::weighted(std::vector<double> weights) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!std::isfinite(sum) || sum <= 0 || std::ranges::min(weights) < 0) {
    detail::refuse("Distribution::weighted",
                   "weights must be finite, not negative and not all zero");
  }
  return {Kind::weighted, 0, std::move(weights)};
}

namespace detail {
namespace {

constexpr std::size_t kMinBlock = 16384;

}  // namespace

void Splitter::check(const Distribution& distribution, int deviceCount) {
  if (distribution.kind_ == Distribution::Kind::weighted &&
      std::ssize(distribution.weights_) != deviceCount) {
    refuse("distribute", distribution.weights_.size(), " weights for a context of ", deviceCount,
           " devices");
  }
  checkDeviceIndex("distribute", distribution.device_, deviceCount);
}

bool Splitter::isReplicated(const Distribution& distribution) {
  return distribution.kind_ == Distribution::Kind::replicated;
}

int Splitter::firstDevice(const Distribution& distribution) { return distribution.device_; }

Partition Splitter::split(const Distribution& distribution, int deviceCount, std::size_t size,
                          std::size_t rowLength) {
  const std::size_t rows = size / rowLength;
  Partition partition;
  if (distribution.kind_ == Distribution::Kind::single) {
    for (int device = 0; device < distribution.device_; ++device) partition.append(0);
    partition.append(rows);
  } else if (distribution.kind_ == Distribution::Kind::weighted) {
    partition = Partition::weighted(rows, distribution.weights_);
  } else {
    const std::size_t parts = std::clamp<std::size_t>(std::min(size / kMinBlock, rows), 1,
                                                      static_cast<std::size_t>(deviceCount));
    partition = Partition::even(rows, static_cast<int>(parts));
  }
  partition.scale(rowLength);
  return partition;
}

}  // namespace detail
}  // namespace mirrored
