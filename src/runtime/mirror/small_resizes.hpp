#pragma once

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Recognises an array whose size the host changes in many small steps. Such an array has the host
/// write its new zeros as it would any value, which needs no lock. They are found again before an
/// upload, so that they are still not transferred.
class SmallResizes {
 public:
  /// Counts a change of size, by a block at most, that had to take the lock.
  void note() { count_ += count_ < kFrequent ? 1 : 0; }
  /// Whether there have been many since a device last used the array.
  [[nodiscard]] bool areFrequent() const { return count_ == kFrequent; }
  void noteDeviceUse() { count_ = 0; }

  /// The host has added some of `range` as zeros, or may do so until a device next uses the array.
  void noteZeros(Range range) { added_ = added_.hull(range); }
  /// What `noteZeros` was told of `range`, which it then forgets if it can.
  Range takeAdded(Range range, std::size_t size) {
    added_ = added_.intersect({0, size});
    const Range taken = added_.intersect(range);
    if (taken.begin == added_.begin) added_.begin = taken.end;
    return taken;
  }

 private:
  static constexpr int kFrequent = 8;

  Range added_;
  int count_ = 0;
};

}  // namespace mirrored::detail
