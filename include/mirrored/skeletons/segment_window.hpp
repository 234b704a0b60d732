#pragma once

#include "mirrored/coherence/range.hpp"
#include "mirrored/skeletons/segment.hpp"

namespace mirrored {

/// The segments within a radius of one, which `segments(in, offsets).around(centres, radius)`
/// gives. They are numbered from that centre. Those beyond the radius or the array count as empty.
/// It lasts for one call of the function.
template <std::move_constructible T>
class SegmentWindow {
 public:
  /// The type of its values.
  using value_type = T;

  /// For the library's own use. `offsets` has the centre's at `centre`, and can be read from
  /// `lowest` to `highest`. `values` begins at the offset `firstValue`.
  MIRRORED_FN SegmentWindow(const T* values, std::size_t firstValue,
                            detail::AnyValues<std::size_t> offsets, std::size_t centre,
                            std::size_t lowest, std::size_t highest)
      : values_(values),
        firstValue_(firstValue),
        offsets_(offsets),
        centre_(centre),
        before_(static_cast<std::ptrdiff_t>(lowest - centre)),
        after_(static_cast<std::ptrdiff_t>(highest - centre)) {}

  /// The values of the segments from `first` to `last`, both included.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Span<const T> between(
      std::ptrdiff_t first, std::ptrdiff_t last) const {
    const std::size_t begin = offsetAt(first);
    const std::size_t end = offsetAt(last < after_ ? last + 1 : after_);
    return {values_ + (begin - firstValue_), last < first ? 0 : end - begin};
  }
  /// The values of one segment; `[0]` are the centre's.
  MIRRORED_DETAIL_INLINE MIRRORED_FN Span<const T> operator[](std::ptrdiff_t segment) const {
    return between(segment, segment);
  }

 private:
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::size_t offsetAt(std::ptrdiff_t k) const {
    const std::ptrdiff_t within = k < before_ ? before_ : k > after_ ? after_ : k;
    return offsets_[centre_ + static_cast<std::size_t>(within)];
  }

  const T* values_;
  std::size_t firstValue_;
  detail::AnyValues<std::size_t> offsets_;
  std::size_t centre_;
  std::ptrdiff_t before_;  // the window's first and last offset, counted from the centre's
  std::ptrdiff_t after_;
};

}  // namespace mirrored
