#pragma once

#include "mirrored/skeletons/inputs/segment_windows.hpp"
#include "mirrored/skeletons/segment.hpp"

namespace mirrored {

namespace detail {

/// The source of segments.
template <Source Values, Source Offsets>
struct SegmentsOf {
  using Value = std::remove_cvref_t<ArgumentOf<Values>>;
  static constexpr Traits kTraits{
      .operands = kOperandsOf<BehindMarker<Values>, BehindMarker<Offsets>>, .isUneven = true};

  Values values;
  Offsets offsets;
  Range held{};  ///< The offsets of the values that the launch has.

  /// Where segment `i` lies among `values`.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Range rangeOf(std::size_t i) const {
    return {toIndex(offsets[i]) - held.begin, toIndex(offsets[i + 1]) - held.begin};
  }

  /// How many values the launch's segments before `i` have.
  [[nodiscard]] std::size_t valuesBefore(std::size_t i) const {
    return toIndex(offsets[i]) - toIndex(offsets[0]);
  }

  MIRRORED_DETAIL_INLINE MIRRORED_FN auto operator[](std::size_t i) const {
    const Range range = rangeOf(i);
    if constexpr (kIsStored<Values>) {
      return Span<const Value>(values.data + range.begin, range.size());
    } else {
      return SegmentView<Value, ValuesOf<Value, Values>>({&values}, range.begin, range.size());
    }
  }

  [[nodiscard]] auto parts() const { return std::tie(values, offsets); }
  [[nodiscard]] SegmentsOf at(const Placed* placed, std::size_t /*first*/) const {
    return {placeBehind(values, placed),
            placeBehind(offsets, placed + kOperandsOf<BehindMarker<Values>>), placed->items};
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// What `segments` returns.
template <Input Values, Input Offsets>
struct SegmentsInput {
  Values values;
  Offsets offsets;

  SegmentsOf<SourceOf<Values>, SourceOf<Offsets>> addTo(OperandList& list) const {
    const std::size_t firstValue = list.size();
    const SourceOf<Values> each = addAlone(list, values);
    const std::size_t firstOffset = list.size();
    const SourceOf<Offsets> borders = addAlone(list, offsets);
    addSegments(list, firstValue, offsetSteps(borders, firstOffset));
    return {each, borders};
  }

  /// As `segments` describes.
  template <Input Centres>
  [[nodiscard]] auto around(const Centres& centres, std::ptrdiff_t radius) const {
    constexpr bool kAreStored = kIsStored<SourceOf<Values>> && kIsStored<SourceOf<Offsets>>;
    static_assert(kAreStored,
                  "mirrored: around() takes segments whose values and offsets are "
                  "containers; store others with map first");
    if constexpr (checkIntegers<Centres>() && kAreStored) {
      return SegmentWindowsInput<Values, Offsets, HandleOn<Centres>>{
          values, offsets, handleOn(centres), checkedReach(radius)};
    }
  }
};

struct MakeSegments {
  template <Input Values, Input Offsets>
  [[nodiscard]] auto operator()(const Values& in, const Offsets& offsets) const {
    static_assert(kHasLength<SourceOf<Values>>, "mirrored: whole() cannot be cut into segments");
    if constexpr (checkIntegers<Offsets>())
      return SegmentsInput<HandleOn<Values>, HandleOn<Offsets>>{handleOn(in), handleOn(offsets)};
  }
};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// `segments(in, offsets)` is an input with one element fewer than `offsets`. It gives the values
/// of `in` from `offsets[i]` up to `offsets[i + 1]`: as a `Span<const T>` if `in` is a container,
/// and in any case as a `SegmentView<T>`.
///
/// A device is sent the run of its own segments. The call that reads it blocks to look at offsets
/// that are new or have been written, and throws `std::out_of_range` if they decrease or overrun.
///
/// `segments(in, offsets).around(centres, radius)` has an element for each of `centres`, which are
/// any integers. It gives the `SegmentWindow<T>` of the segments within `radius` of segment
/// `centres[i]`. `in` and `offsets` are containers that are not distributed over MPI. A device is
/// sent everything from its lowest window to its highest, so sort the work by its centres. A centre
/// that is no segment throws `std::out_of_range`, and a negative radius `std::invalid_argument`.
inline constexpr detail::MakeSegments segments{};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
