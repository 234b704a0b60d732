#pragma once

#include "mirrored/runtime/distribution.hpp"

namespace mirrored::detail {

/// Turns a distribution into shares.
struct Splitter {
  /// Throws `std::invalid_argument` unless `distribution` suits that many devices.
  static void check(const Distribution& distribution, int deviceCount);

  static bool isReplicated(const Distribution& distribution);

  /// Consecutive shares of `size` elements that keep each row whole. Some may be empty. Replicated
  /// data is split like blocks.
  static std::vector<Share> split(const Distribution& distribution, int deviceCount,
                                  std::size_t size, std::size_t rowLength);
};

}  // namespace mirrored::detail
