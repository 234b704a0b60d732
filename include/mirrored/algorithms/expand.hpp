#pragma once

#include "mirrored/algorithms/expansion.hpp"
#include "mirrored/algorithms/search.hpp"
#include "mirrored/skeletons/inputs/gathered.hpp"
#include "mirrored/skeletons/scan.hpp"

namespace mirrored {

namespace detail {

/// The functions of an expansion from an array of `size` values.
struct Expansion {
  std::size_t size;

  /// A segment, from its two offsets.
  template <std::integral Offset>
  MIRRORED_FN Range operator()(Offset first, Offset end) const {
    return {toIndex(first), toIndex(end)};
  }
  MIRRORED_FN ChosenSummary operator()(const Range& segment) const {
    return {segment.size(), segment, segment.begin > segment.end || segment.end > size};
  }
  MIRRORED_FN ChosenSummary operator()(const ChosenSummary& a, const ChosenSummary& b) const {
    return {a.total + b.total, choose(a.hasBad, a.bad, b.bad), a.hasBad || b.hasBad};
  }
};

struct LengthOf {
  MIRRORED_FN std::size_t operator()(const Range& segment) const { return segment.size(); }
};

/// The index among the values of the output's element `i`, given the end of its segment among the
/// values and in the output.
struct OriginOf {
  MIRRORED_FN std::size_t operator()(std::size_t i, const Range& segment, std::size_t end) const {
    return segment.end - (end - i);
  }
};

struct NotAbove {
  MIRRORED_FN bool operator()(std::size_t end, std::size_t i) const { return end <= i; }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues the index of each of the `total` values of some segments, one segment after another.
template <std::same_as<Range> Segment>
Slice<std::size_t> originsOf(const char* name, const Slice<Segment>& segments, std::size_t total) {
  const auto ends = workingSlice<std::size_t>(segments.context(), "(ends)", segments.size());
  scan<false>(name, ends, mapped(LengthOf(), segments), Prefix<std::size_t>(), Plus());
  auto places = workingSlice<std::size_t>(segments.context(), "(origins)", total);
  searchAs(name, places, ends, indices(total), NotAbove());  // of each value's segment, at first

  mapAs(name, places, OriginOf(), indices(total), gathered(segments, places),
        gathered(ends, places));
  return places;
}

template <Element T, Element Value, std::integral Offset, Input Chosen>
void expandAs(const char* name, Storage& out, const Slice<const Value>& in,
              const Slice<const Offset>& offsets, const Chosen& chosen) {
  Operands<2 + kOperandsOf<SourceOf<Chosen>>> list;
  list.add(operandOf(in, Mode::read, kWholeOperand));
  list.add(operandOf(offsets, Mode::read, kWholeOperand));
  addAlone(list, chosen);
  const Job call{name, list.from(), kHasGpuCode};
  const auto segments = workingSlice<Range>(out.context(), "(segments)", countOfLocal(call));
  const auto summarise = [&] {
    const std::size_t count = std::max<std::size_t>(offsets.size(), 1) - 1;
    const Expansion expansion{in.size()};
    mapAs(name, segments, expansion, gathered(offsets.slice(0, count), chosen),
          gathered(offsets.slice(offsets.size() - count, count), chosen));
    return reduceToHost(name, ChosenSummary{}, expansion, expansion, segments);
  };
  const auto copy = [&](const std::shared_ptr<Storage>& draft) {
    mapAs(name, sliceOf<T>(draft), Identity(),
          gathered(in, originsOf(name, segments, draft->size)));
  };
  runExpansion(call, out, {summarise, copy, std::is_signed_v<Offset>});
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Replaces the contents of `out` by the segments that `chosen` names, one after another, and
/// blocks to return its new size. Segment s is the elements of `in` from `offsets[s]` up to
/// `offsets[s + 1]`.
///
/// Work and transfers follow what is chosen: `in` and `offsets` stay where they are, and may not be
/// `out`. Throws `std::out_of_range` for a segment that there is not, or whose offsets decrease or
/// overrun. Otherwise as `copyIf`.
template <detail::Element T, detail::LocalInput In, detail::LocalInput Offsets,
          detail::LocalInput Chosen>
std::size_t expand(MirroredVector<T>& out, const In& in, const Offsets& offsets,
                   const Chosen& chosen) {
  if constexpr (detail::checkIntegers<Offsets>() && detail::checkIntegers<Chosen>()) {
    detail::Storage& storage = detail::ownStorageOf(out);
    detail::expandAs<T>("expand", storage, detail::stored("expand", in, out.context()),
                        detail::stored("expand", offsets, out.context()), chosen);
  }
  return out.size();
}

/// @cond
MIRRORED_DETAIL_USAGE(expand, (vector, in, offsets, chosen));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
