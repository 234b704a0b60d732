#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "mirrored/coherence/range.hpp"

// Lists of ranges that are sorted, and apart from each other.
namespace mirrored::detail {

/// Adds `range` to a list, joining it to the last entry if they touch.
inline void appendRange(std::vector<Range>& ranges, Range range) {
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

/// From the start of a list that is not empty to its end.
inline Range hullOf(std::span<const Range> ranges) { return ranges.front().hull(ranges.back()); }

/// What a list has of `piece`.
inline std::vector<Range> partsWithin(std::span<const Range> ranges, Range piece) {
  std::vector<Range> parts(std::ranges::upper_bound(ranges, piece.begin, {}, &Range::end),
                           std::ranges::lower_bound(ranges, piece.end, {}, &Range::begin));
  if (!parts.empty()) {
    parts.front() = parts.front().intersect(piece);
    parts.back() = parts.back().intersect(piece);
  }
  return parts;
}

}  // namespace mirrored::detail
