#pragma once

#include "mirrored/coherence/range.hpp"
#include "mirrored/skeletons/segment.hpp"

namespace mirrored {

namespace detail {

/// Hides from a GPU's compiler how an address was made. It would otherwise make it again
/// in each pass of the loops that use it.
template <std::move_constructible T>
MIRRORED_DETAIL_INLINE MIRRORED_FN const T* computedOnce(const T* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
#endif
  return address;
}

/// Refers to offsets of any type that do not decrease. As with `AnyValues`, inlining removes the
/// call.
struct AnyOffsets {
  /// One offset, and how far a later one is from it.
  struct Stretch {
    std::size_t offset;
    std::size_t size;
  };

  const void* data;
  Stretch (*read)(const void*, std::size_t, std::size_t);

  template <std::integral Offset>
  MIRRORED_FN static AnyOffsets of(const Offset* offsets) {
    return {computedOnce(offsets), &readAs<Offset>};
  }

 private:
  // A size that is known to be narrow makes the loop over its values cheaper.
  template <std::integral Offset>
  MIRRORED_FN static Stretch readAs(const void* data, std::size_t from, std::size_t to) {
    using Word = std::conditional_t<sizeof(Offset) <= 4, std::uint32_t, std::size_t>;
    const auto at = [=](std::size_t k) {
      return static_cast<Word>(+static_cast<const Offset*>(data)[k]);
    };
    return {at(from), at(to) - at(from)};
  }
};

}  // namespace detail

/// The segments within a radius of one, which `segments(in, offsets).around(centres, radius)`
/// gives. They are numbered from that centre. Those beyond the radius or the array count as empty.
/// It lasts for one call of the function.
template <std::move_constructible T>
class SegmentWindow {
 public:
  /// The type of its values.
  using value_type = T;

  /// For the library's own use. `offsets` are those of `count` segments, of which `before` precede
  /// the centre. `values` begins at the offset `firstValue`.
  MIRRORED_FN SegmentWindow(const T* values, std::size_t firstValue, detail::AnyOffsets offsets,
                            std::size_t before, std::size_t count)
      : values_(values),
        firstValue_(firstValue),
        offsets_(offsets),
        before_(before),
        count_(count) {}

  /// The values of the segments from `first` to `last`, both included.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Span<const T> between(
      std::ptrdiff_t first, std::ptrdiff_t last) const {
    std::size_t from = before_ + static_cast<std::size_t>(first);
    std::size_t to = before_ + static_cast<std::size_t>(last) + 1;
    const bool isReversed = from > to - 1;
    const bool isBeyond = to - 1 >= count_;
    if (isReversed | isBeyond)
        [[unlikely]] {  // NOLINT(readability-implicit-bool-conversion): one branch
      from = offsetOf(first, 0);
      to = last < first ? from : offsetOf(last, 1);
    }
    const auto [offset, size] = offsets_.read(offsets_.data, from, to);
    return {detail::computedOnce(values_ + (offset - firstValue_)), size};
  }
  /// The values of one segment; `[0]` are the centre's.
  MIRRORED_DETAIL_INLINE MIRRORED_FN Span<const T> operator[](std::ptrdiff_t segment) const {
    return between(segment, segment);
  }

 private:
  /// Which of the window's offsets a segment begins at, or with a `side` of 1 ends at.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::size_t offsetOf(std::ptrdiff_t segment,
                                                                        std::size_t side) const {
    if (segment < -static_cast<std::ptrdiff_t>(before_)) return 0;
    return detail::lesser(before_ + static_cast<std::size_t>(segment) + side, count_);
  }

  const T* values_;
  std::size_t firstValue_;
  detail::AnyOffsets offsets_;
  std::size_t before_;
  std::size_t count_;
};

}  // namespace mirrored
