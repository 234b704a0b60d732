#pragma once

#include <cstdint>

namespace mirrored {

/// A kind of step that an `Emulator` can make fail.
enum class Fault : std::uint8_t {
  allocation,      ///< A device has no room. The library evicts, and tries again.
  hostAllocation,  ///< The host has no room for a container's copy, or for staging.
  copy,            ///< A copy or a fill cannot be queued.
  launch,          ///< A kernel cannot be queued.
  trap,            ///< A kernel is queued, and crashes when it runs. No device works after that.
};

}  // namespace mirrored
