#include <algorithm>
#include <cmath>
#include <numeric>

#include "mirrored/device/message.hpp"
#include "mirrored/runtime/arguments.hpp"
#include "mirrored/runtime/shares.hpp"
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

Shares splitEvenly(int deviceCount, std::size_t size, std::size_t rowLength,
                   std::pmr::memory_resource* memory) {
  const std::size_t rows = size / rowLength;
  const std::size_t parts = std::clamp<std::size_t>(std::min(size / kMinBlock, rows), 1,
                                                    static_cast<std::size_t>(deviceCount));
  Shares shares(parts, memory);
  for (std::size_t k = 0; k < parts; ++k) {
    shares[k] = {static_cast<int>(k), evenShare(rows, k, parts).scaled(rowLength)};
  }
  return shares;
}

Shares splitByWeight(const std::vector<double>& weights, std::size_t size, std::size_t rowLength,
                     std::pmr::memory_resource* memory) {
  const std::size_t rows = size / rowLength;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  Shares shares(memory);
  double upToHere = 0;
  std::size_t begin = 0;
  for (const double weight : weights) {
    upToHere += weight;
    const auto row = std::llround(upToHere / sum * static_cast<double>(rows));
    const std::size_t end = static_cast<std::size_t>(row) * rowLength;
    shares.push_back({static_cast<int>(shares.size()), {begin, end}});
    begin = end;
  }
  return shares;
}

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

Shares Splitter::split(const Distribution& distribution, int deviceCount, std::size_t size,
                       std::size_t rowLength, std::pmr::memory_resource* memory) {
  switch (distribution.kind_) {
    case Distribution::Kind::single:
      return Shares({{distribution.device_, {0, size}}}, memory);
    case Distribution::Kind::weighted:
      return splitByWeight(distribution.weights_, size, rowLength, memory);
    default:
      return splitEvenly(deviceCount, size, rowLength, memory);
  }
}

}  // namespace detail
}  // namespace mirrored
