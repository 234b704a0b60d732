#pragma once

#include <vector>

#include "coherence/range_map.hpp"
#include "device/host_memory.hpp"
#include "mirrored/runtime/storage.hpp"

namespace mirrored::detail {

/// Copies of some host elements, to find out later which were written through a raw pointer.
class Snapshot {
 public:
  [[nodiscard]] bool empty() const { return covered_.runCount() == 1; }
  /// The parts of `range` that it has no copy of.
  [[nodiscard]] std::vector<Range> uncovered(Range range) const;
  /// Copies the parts of `range` that it has no copy of. The first `capacity` bounds every range.
  void take(const Storage& storage, Range range, std::size_t capacity);
  void forget(Range range) {
    if (!empty()) covered_.assign(range, false);
  }

  /// The parts of `range` that differ from their copy, compared in aligned runs of `granule`.
  [[nodiscard]] std::vector<Range> changes(const std::byte* host, Range range,
                                           std::size_t granule) const;

 private:
  std::size_t elementSize_ = 0;
  HostMemory copy_;
  RangeMap<bool> covered_;
};

}  // namespace mirrored::detail
