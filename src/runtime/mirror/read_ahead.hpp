#pragma once

#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Recognises scans among the blocks that had to be downloaded: forwards or backwards, and
/// several at once. A lone read gets one block, and a scan gets more each time it goes on. Once
/// lone reads have cost as much as downloading everything would, they get as much as a long scan.
class ReadAhead {
 public:
  /// What to download for a miss on `block` of `size` elements. The caller clips it.
  Range widen(Range block, std::size_t size, std::size_t elementSize);
  /// What to download for a `set` in `block` that is next to nothing that the host has. That is
  /// nothing, until recording such writes one by one has cost more than downloading around them.
  Range widenSet(Range block, std::size_t size, std::size_t elementSize);

  /// Forgets the scans, whose data a device has replaced.
  void reset() {
    windows_.clear();
    loneReads_ = loneSets_ = 0;
    setBlocks_ = {};
    wereSetsDense_ = false;
  }

 private:
  std::vector<Range> windows_;  // the latest download of each scan, oldest first
  std::size_t loneReads_ = 0;
  std::size_t loneSets_ = 0;  // since the last download for them
  Range setBlocks_;           // the hull of those
  bool wereSetsDense_ = false;
};

}  // namespace mirrored::detail
