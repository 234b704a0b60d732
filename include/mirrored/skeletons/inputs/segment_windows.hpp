#pragma once

#include "mirrored/skeletons/inputs/integers.hpp"
#include "mirrored/skeletons/segment_window.hpp"

namespace mirrored::detail {

/// The source of windows of segments.
template <Trivial T, std::integral Offset, Source Centres>
struct SegmentWindowsOf {
  static constexpr Traits kTraits{.operands = kOperandsOf<BehindMarker<Centres>> + 2,
                                  .isUneven = true};

  Centres centres;
  std::size_t radius;
  const Offset* offsets = nullptr;
  Range held{};  ///< The positions of the offsets that the launch has.
  const T* values = nullptr;
  std::size_t firstValue = 0;

  /// A centre that the inspector has not seen gives some other window, and never a bad address.
  MIRRORED_DETAIL_INLINE MIRRORED_FN SegmentWindow<T> operator[](std::size_t i) const {
    const std::size_t last = held.size() - 1;
    const std::size_t centre = lesser(toIndex(centres[i]) - held.begin, last);
    const std::size_t before = lesser(centre, radius);
    return {values, firstValue, AnyOffsets::of(offsets + (centre - before)), before,
            before + lesser(radius + 1, last - centre)};
  }

  [[nodiscard]] auto parts() const { return std::tie(centres); }
  [[nodiscard]] SegmentWindowsOf at(const Placed* placed, std::size_t /*first*/) const {
    const Placed* const own = placed + kOperandsOf<BehindMarker<Centres>>;
    return {placeBehind(centres, placed),
            radius,
            reinterpret_cast<const Offset*>(own[0].data),
            own[0].items,
            reinterpret_cast<const T*>(own[1].data),
            own[1].items.begin};
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// What `around` returns. `Values` and `Offsets` are handles on containers.
template <Input Values, Input Offsets, Input Centres>
struct SegmentWindowsInput {
  Values values;
  Offsets offsets;
  Centres centres;
  std::size_t radius;

  SegmentWindowsOf<ItemOf<Values>, ItemOf<Offsets>, SourceOf<Centres>> addTo(
      OperandList& list) const {
    const std::size_t first = list.size();
    const SourceOf<Centres> source = addAlone(list, centres);
    addSegmentWindows(list, values.operand, offsets.operand, radius,
                      {integerInput<SourceOf<Centres>>(first), boundsStep(source),
                       offsetSteps(offsets.source, 0)});
    return {source, radius};
  }
};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
