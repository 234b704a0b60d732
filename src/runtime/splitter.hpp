#pragma once

#include <memory_resource>

#include "mirrored/coherence/range.hpp"
#include "mirrored/runtime/distribution.hpp"

namespace mirrored::detail {

/// How work on an array is spread over its context's devices.
struct Spread {
  Distribution distribution = Distribution::blocks();
  std::size_t rowLength = 1;  ///< Each run of this many elements stays on one device.
};

/// The work of one device.
struct Share {
  int device = 0;
  Range items;
};

using Shares = std::pmr::vector<Share>;

/// Turns a distribution into shares.
struct Splitter {
  /// Throws `std::invalid_argument` unless `distribution` suits that many devices.
  static void check(const Distribution& distribution, int deviceCount);

  static bool isReplicated(const Distribution& distribution);

  /// Consecutive shares of `size` elements that keep each row whole. Some may be empty. Replicated
  /// data is split like blocks.
  static Shares split(const Distribution& distribution, int deviceCount, std::size_t size,
                      std::size_t rowLength, std::pmr::memory_resource* memory);
};

}  // namespace mirrored::detail
