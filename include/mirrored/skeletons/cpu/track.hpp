#pragma once

#include "mirrored/skeletons/sinks.hpp"

// As a window moves along one axis, the edges of the others treat it alike at every step. So what
// they make of its reads is worked out once for a whole track.

namespace mirrored::detail::cpu {

/// Steps along one axis. Each has one position, or else all those of the faster axes.
template <std::size_t Rank>
  requires(Rank >= 1)
struct Track {
  std::size_t index;  ///< Of the first position, within the part.
  PerAxis start;
  std::size_t axis;
  std::size_t stride;  ///< From the index of one step to that of the next.
  std::size_t steps;
  std::size_t width = 1;  ///< The positions at each step: 1 or `stride`.

  [[nodiscard]] std::size_t size() const { return steps * width; }
  /// From the index of one position to that of the next.
  [[nodiscard]] std::size_t spacing() const { return width == 1 ? stride : 1; }
  /// The same for their elements in an array with these strides, if its limits allow the track.
  [[nodiscard]] std::size_t spacingIn(const PerAxis& strides) const {
    return width == 1 ? static_cast<std::size_t>(strides[axis]) : 1;
  }

  /// The site of position `k`. Unless the width is 1, only its index holds.
  [[nodiscard]] MIRRORED_DETAIL_INLINE Site<Rank> siteAt(std::size_t k) const {
    const auto on = [&](std::size_t each) {
      return each < Rank ? start[each] + static_cast<std::ptrdiff_t>(k * (each == axis)) : 0;
    };
    return {index + k * spacing(), {on(0), on(1), on(2), on(3)}, Zone::anywhere};
  }

  /// The steps at which it is interior along its own axis.
  [[nodiscard]] Range interiorIn(const Space<Rank>& space) const {
    const auto stepsBefore = [&](std::ptrdiff_t at) {
      return std::min(steps,
                      static_cast<std::size_t>(std::max<std::ptrdiff_t>(at - start[axis], 0)));
    };
    const std::size_t begin = stepsBefore(space.interiorBegin[axis]);
    return {begin, std::max(begin, stepsBefore(space.interiorEnd[axis]))};
  }

  [[nodiscard]] Track part(Range some) const {
    return {index + some.begin * stride, siteAt(some.begin).base, axis, stride, some.size(), width};
  }
};

/// Copies the bytes of `count` elements, whose type need have no copy constructor.
template <Trivial T>
MIRRORED_DETAIL_INLINE void copyElements(const T* from, std::size_t count, T* to) {
  std::memcpy(static_cast<void*>(to), static_cast<const void*>(from), count * sizeof(T));
}

/// Copies `count` elements that lie `fromStep` apart to places that lie `toStep` apart.
template <Trivial T>
[[gnu::noinline]] void copySpaced(const T* from, std::size_t fromStep, std::size_t count, T* to,
                                  std::size_t toStep) {
  if (toStep == 1 && fromStep == 1) return copyElements(from, count, to);
  constexpr std::size_t kUnrolled = 4;
  std::size_t k = 0;
  for (; k + kUnrolled <= count; k += kUnrolled) {
    const T* const source = from + k * fromStep;
    T* const target = to + k * toStep;
    copyElements(source, 1, target);
    copyElements(source + fromStep, 1, target + toStep);
    copyElements(source + 2 * fromStep, 1, target + 2 * toStep);
    copyElements(source + 3 * fromStep, 1, target + 3 * toStep);
  }
  for (; k < count; ++k) copyElements(from + k * fromStep, 1, to + k * toStep);
}

/// What readers and writers can do on the tracks of one axis and width.
struct TrackLimits {
  std::size_t steps = SIZE_MAX;  ///< The most at a time, which is 0 if they cannot take those.
  std::size_t cost = 0;          ///< For each position, in copies of an element in the cache.

  /// Those of one pass over an array with these strides. It needs the elements at equal distances,
  /// and is slow if no two share a cache line.
  template <Trivial T>
  static TrackLimits ofArray(const PerAxis& strides, std::size_t axis, std::size_t width) {
    constexpr std::size_t kCacheLine = 64;
    constexpr std::size_t kMissCost = 20;
    const auto stride = static_cast<std::size_t>(strides[axis]);
    return {width == 1 || stride == width ? SIZE_MAX : 0,
            stride * sizeof(T) > width * kCacheLine ? kMissCost : 1};
  }

  /// Those of two together.
  friend TrackLimits operator+(const TrackLimits& a, const TrackLimits& b) {
    return {std::min(a.steps, b.steps), a.cost + b.cost};
  }
};

/// Reads a source on tracks that are interior along their own axis. Windows, boxes and what may
/// hold them specialise it.
template <std::size_t Rank, Source S>
class TrackReader {
 public:
  static TrackLimits limitsOf(const S& source, std::size_t /*axis*/, std::size_t width) {
    constexpr bool kNeedsPosition = requires(Site<Rank> site) { source[site]; };
    return {kNeedsPosition && width > 1 ? 0 : SIZE_MAX};
  }

  explicit TrackReader(const S& source) : source_(source) {}

  void moveTo(const Track<Rank>& /*track*/) {}

  /// The argument for position `k` of the track, which is at `site`.
  MIRRORED_DETAIL_INLINE decltype(auto) operator()(std::size_t /*k*/,
                                                   const Site<Rank>& site) const {
    return argumentOf(source_, site);
  }

 private:
  S source_;
};

template <std::size_t Rank, Source... Sources>
TrackLimits trackLimitsOf([[maybe_unused]] std::size_t axis, [[maybe_unused]] std::size_t width,
                          const Sources&... sources) {
  return (TrackLimits() + ... + TrackReader<Rank, Sources>::limitsOf(sources, axis, width));
}

/// A box has its elements at equal distances.
template <std::size_t Rank, Trivial T>
class TrackReader<Rank, BoxElements<T, Rank>> {
 public:
  static TrackLimits limitsOf(const BoxElements<T, Rank>& box, std::size_t axis,
                              std::size_t width) {
    return TrackLimits::ofArray<T>(box.strides, axis, width);
  }

  explicit TrackReader(const BoxElements<T, Rank>& box) : box_(box) {}

  void moveTo(const Track<Rank>& track) {
    first_ = box_.data + box_.placeOf(track.siteAt(0));
    step_ = track.spacingIn(box_.strides);
  }

  MIRRORED_DETAIL_INLINE const T& operator()(std::size_t k, const Site<Rank>& /*site*/) const {
    return first_[k * step_];
  }

 private:
  const BoxElements<T, Rank>& box_;
  const T* first_ = nullptr;
  std::size_t step_ = 0;
};

/// Stores results on a track: in place if they are neighbours there, or else through the stack.
template <Trivial Each, std::size_t Length>
class TrackWriter {
 public:
  static TrackLimits limitsOf([[maybe_unused]] const Each& sink, [[maybe_unused]] std::size_t axis,
                              [[maybe_unused]] std::size_t width) {
    if constexpr (kSiteRank<Each> != 0)
      return TrackLimits::ofArray<Value>(sink.layout.strides, axis, width);
    return {};
  }

  template <std::size_t Rank>
  typename Each::Plain open(const Each& sink, const Track<Rank>& track) {
    first_ = sink.addressOf(track.siteAt(0));
    step_ = track.spacing();
    if constexpr (kSiteRank<Each> != 0) step_ = track.spacingIn(sink.layout.strides);
    return {step_ == 1 ? first_ : &values_[0].value};
  }

  void close(std::size_t count) const {
    if (step_ != 1) copySpaced(&values_[0].value, 1, count, first_, step_);
  }

 private:
  using Value = typename Each::Value;

  Value* first_ = nullptr;
  std::size_t step_ = 0;
  Slot<Value> values_[Length];
};

/// The same for all the outputs.
template <std::size_t Length, Trivial... Each>
struct AllTrackWriters : TrackWriter<Each, Length>... {};

}  // namespace mirrored::detail::cpu
