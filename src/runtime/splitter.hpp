#pragma once

#include "mirrored/runtime/distribution.hpp"
#include "mirrored/runtime/partition.hpp"

namespace mirrored::detail {

/// How work on an array is spread over its context's devices.
struct WorkLayout {
  Distribution distribution = Distribution::blocks();
  std::size_t rowLength = 1;  ///< Each run of this many elements stays on one device.

  friend bool operator==(const WorkLayout&, const WorkLayout&) = default;
};

/// Reads a `Distribution`, whose insides users cannot see.
struct Splitter {
  /// Throws `std::invalid_argument` unless `distribution` suits that many devices.
  static void check(const Distribution& distribution, int deviceCount);

  static bool isReplicated(const Distribution& distribution);
  /// The device that does a job of no items.
  static int firstDevice(const Distribution& distribution);

  /// The devices' parts of `size` elements, with each row whole. Replicated data is split like
  /// blocks.
  static Partition split(const Distribution& distribution, int deviceCount, std::size_t size,
                         std::size_t rowLength);
};

}  // namespace mirrored::detail
