#include "runtime/mirror/snapshot.hpp"

#include "coherence/range_list.hpp"
#include "device/stale_memory.hpp"

namespace mirrored::detail {

std::vector<Range> Snapshot::uncovered(Range range) const {
  std::vector<Range> ranges;
  covered_.forEach(range, [&](Range run, bool covered) {
    if (!covered) ranges.push_back(run);
  });
  return ranges;
}

void Snapshot::take(const Storage& storage, Range range, std::size_t capacity) {
  elementSize_ = storage.elementSize;
  if (copy_.data() == nullptr) copy_ = HostMemory(capacity * elementSize_);
  for (const Range run : uncovered(range)) {
    const std::size_t offset = run.begin * elementSize_;
    copyStale(copy_.data() + offset, storage.host + offset, run.size() * elementSize_);
  }
  covered_.assign(range, true);
}

std::vector<Range> Snapshot::changes(const std::byte* host, Range range,
                                     std::size_t granule) const {
  std::vector<Range> changed;
  covered_.forEach(range, [&](Range run, bool covered) {
    while (covered && !run.empty()) {
      const Range piece{run.begin, std::min(run.end, (run.begin / granule + 1) * granule)};
      const std::size_t offset = piece.begin * elementSize_;
      if (!equalStale(host + offset, copy_.data() + offset, piece.size() * elementSize_)) {
        appendRange(changed, piece);
      }
      run.begin = piece.end;
    }
  });
  return changed;
}

}  // namespace mirrored::detail
