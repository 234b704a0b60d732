#include "runtime/mirror/read_ahead.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace mirrored::detail {
namespace {

constexpr std::size_t kMaxScans = 64;
constexpr std::size_t kGrowth = 4;
constexpr std::size_t kMaxWindowBytes = std::size_t{16} << 20;

// A download that is waited for takes as long as this many bytes more would.
constexpr std::size_t kLatencyBytes = std::size_t{512} << 10;
constexpr std::size_t kMinLoneReads = 1024;

// Recording one element takes at least as long as downloading this many bytes.
constexpr std::size_t kSetBytes = 512;
constexpr std::size_t kMinLoneSets = 2048;
constexpr std::size_t kMinFurtherSets = 64;

}  // namespace

Range ReadAhead::widen(Range block, std::size_t size, std::size_t elementSize) {
  const auto scan = std::ranges::find_if(windows_, [&](Range window) {
    return window.end == block.begin || window.begin == block.end;
  });
  Range window = block;
  if (scan != windows_.end()) {
    const bool grows = scan->size() * elementSize * kGrowth <= kMaxWindowBytes;
    const std::size_t length = std::max(block.size(), scan->size() * (grows ? kGrowth : 1));
    window = scan->end == block.begin ? Range{block.begin, block.begin + length}
                                      : Range{block.end - std::min(block.end, length), block.end};
    windows_.erase(scan);
  } else if (++loneReads_ > std::max(kMinLoneReads, size * elementSize / kLatencyBytes)) {
    const std::size_t length = std::bit_ceil(ceilDiv(kMaxWindowBytes, elementSize));
    return {block.begin / length * length, (block.begin / length + 1) * length};
  } else if (windows_.size() == kMaxScans) {
    windows_.erase(windows_.begin());
  }
  windows_.push_back(window);
  return window;
}

Range ReadAhead::widenSet(Range block, std::size_t size, std::size_t elementSize) {
  setBlocks_ = setBlocks_.hull(block);
  ++loneSets_;
  if (loneSets_ < (wereSetsDense_ ? kMinFurtherSets : kMinLoneSets) ||
      loneSets_ * kSetBytes < setBlocks_.size() * elementSize) {
    return {};
  }
  wereSetsDense_ = true;
  loneSets_ = 0;
  const Range dense = std::exchange(setBlocks_, {});
  return dense.hull(widen(dense, size, elementSize));
}

}  // namespace mirrored::detail
