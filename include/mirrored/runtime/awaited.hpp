#pragma once

#include "mirrored/runtime/post.hpp"

// An *awaited* map is one kernel that updates a small output, which is its job's last operand, and
// tells the host itself when it is done. That spares a short call a second kernel and a download.

namespace mirrored::detail {

/// What such a kernel posts at `Launch::result`, in the host's memory.
struct Receipt {
  static constexpr std::size_t kMostValueBytes = std::size_t{16} << 10;

  /// A `std::uint64_t`, which is not 0 if the kernel has left the output as it was.
  Post complaint[2];
  /// Otherwise the output's elements, if `Launch::forwardsOutput` is set. They are whole words.
  alignas(256) Post values[postsFor(kMostValueBytes)];
};

/// The request for an awaited map, and what came of it.
struct Awaited {
  int device;  ///< Where it is to run.
  /// Stays false if the map would need several launches, or an upload of its output. Nothing has
  /// then changed.
  bool hasRun = false;
  std::uint64_t complaint = 0;  ///< That of the `Receipt`.
};

}  // namespace mirrored::detail
