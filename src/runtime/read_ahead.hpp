#pragma once

#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Recognises scans among the blocks that had to be downloaded: forwards or backwards, and
/// several at once. A lone read gets one block, and a scan gets more each time it goes on.
class ReadAhead {
 public:
  /// What to download for a miss on `block`. The caller clips it.
  Range widen(Range block, std::size_t elementSize);

  /// Forgets the scans, whose data a device has replaced.
  void reset() { windows_.clear(); }

 private:
  std::vector<Range> windows_;  // the latest download of each scan, oldest first
};

}  // namespace mirrored::detail
