#pragma once

#include "mirrored/runtime/window_rows.hpp"
#include "mirrored/skeletons/cpu/window_copy.hpp"
#include "mirrored/skeletons/operands.hpp"
#include "mirrored/skeletons/window.hpp"

namespace mirrored {

/// A radius, stride or repeat: one number for all axes, or one for each, slowest first: `{0, 6}`.
class AxisNumbers {
 public:
  /// From numbers of any type.
  template <std::convertible_to<std::ptrdiff_t>... Numbers>
    requires(sizeof...(Numbers) >= 1 && sizeof...(Numbers) <= detail::kMaxRank)
  AxisNumbers(const Numbers&... numbers)
      : numbers_{static_cast<std::ptrdiff_t>(numbers)...}, count_(sizeof...(Numbers)) {}
  /// From an array, such as `Extents`.
  template <std::integral Number, std::size_t Count>
    requires(Count >= 1 && Count <= detail::kMaxRank)
  AxisNumbers(const std::array<Number, Count>& numbers) : count_(Count) {
    for (std::size_t k = 0; k < Count; ++k) numbers_[k] = static_cast<std::ptrdiff_t>(numbers[k]);
  }

  /// The numbers that were given.
  [[nodiscard]] std::span<const std::ptrdiff_t> given() const { return {numbers_.data(), count_}; }

 private:
  detail::PerAxis numbers_{};
  std::size_t count_;
};

namespace detail {

template <class C>
concept Windowable = Operable<C> || AnyBox<C>;

template <class C>
inline constexpr std::size_t kRankOf = 1;
template <GridOrBox C>
inline constexpr std::size_t kRankOf<C> = C::rank;

/// The source of a window input. Unless it `IsScaled`, it knows its stride and repeat to be 1.
template <Trivial T, std::size_t Rank, bool IsScaled>
struct Windows {
  static constexpr Traits kTraits{
      .operands = 2, .rank = Rank, .siteBytes = sizeof(T), .takesExtents = IsScaled};

  Field<T> field;
  Space<Rank> space;
  std::array<Divisor, IsScaled ? Rank : 0> repeats{};
  std::ptrdiff_t first = 0;  ///< From `field.near` to the centre of position 0.

  Windows(const WindowLayout& layout, const Slot<T> (&constants)[kEdgeConstants<T>])
      : space(layout.positions) {
    PerAxis extents{};
    for (std::size_t k = 0; k < Rank; ++k)
      extents[k] = (field.axes[k] = layout.axes[Rank - 1 - k]).extent;
    field.strides = stridesOf(extents);
    for (std::size_t k = 0; k != repeats.size(); ++k)
      repeats[k] = Divisor(static_cast<std::size_t>(field.axes[k].repeat));
    std::memcpy(static_cast<void*>(field.constants), static_cast<const void*>(constants),
                sizeof(constants));
  }

  /// The centre of the window at a site, counted from that of the first.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN PerAxis centreOf(const Site<Rank>& site) const {
    PerAxis centre = site.position();
    if constexpr (IsScaled) {
      for (std::size_t k = 0; k < Rank; ++k) {
        centre[k] = static_cast<std::ptrdiff_t>(
            repeats[k].into(static_cast<std::size_t>(centre[k] * field.axes[k].stride)));
      }
    }
    return centre;
  }

  MIRRORED_DETAIL_INLINE MIRRORED_FN Window<T> operator[](const Site<Rank>& site) const {
    PerAxis centre = centreOf(site);
    if (site.zone == Zone::interior) {
      const std::ptrdiff_t base = first + offsetOf(IsScaled ? centre : site.base, field.strides);
      PerAxis rows{};
      rows[Rank - 1] = IsScaled ? 0 : site.rows;
      return {field, Rank, rows, field.near + base + (IsScaled ? 0 : site.columns), site.zone};
    }
    for (std::size_t k = 0; k < Rank; ++k) centre[k] += field.axes[k].origin;
    return {field, Rank, centre, nullptr, site.zone};
  }
  MIRRORED_DETAIL_INLINE MIRRORED_FN Window<T> operator[](std::size_t i) const {
    return (*this)[space.siteOf(i)];
  }

  [[nodiscard]] Windows at(const Placed* placed, std::size_t start) const {
    const auto rowAt = [&](std::size_t element) {
      return static_cast<std::ptrdiff_t>(element) /
             greater<std::ptrdiff_t>(field.strides[Rank - 1], 1);
    };
    Windows pointed = *this;
    Field<T>& rows = pointed.field;
    rows.near = reinterpret_cast<const T*>(placed[0].data);
    rows.nearBegin = rowAt(placed[0].items.begin);
    rows.nearEnd = rowAt(placed[0].items.end);
    rows.far = reinterpret_cast<const T*>(placed[1].data);
    rows.farBegin = rowAt(placed[1].items.begin);
    rows.gapBegin = rowAt(placed[1].gap.begin);
    rows.gapSize = rowAt(placed[1].gap.size());
    pointed.space.start = start;
    pointed.space.hasOnlyRim = rows.near != nullptr;
    pointed.first = -static_cast<std::ptrdiff_t>(placed[0].items.begin);
    for (std::size_t k = 0; k < Rank; ++k) {
      const WindowAxis& axis = field.axes[k];
      const bool isSlowest = k + 1 == Rank;
      if (axis.centreOf(space.extents[k] - 1) + axis.radius > 2 * axis.extent - 2 ||
          axis.radius >= axis.extent) {
        pointed.space.hasOnlyRim = false;
      }
      pointed.first += axis.origin * field.strides[k];
      pointed.space.interiorBegin[k] =
          axis.positionAt(lesser((isSlowest ? rows.nearBegin : 0) + axis.radius, axis.extent));
      pointed.space.interiorEnd[k] =
          lesser(space.extents[k],
                 axis.positionAt((isSlowest ? rows.nearEnd : axis.extent) - axis.radius));
    }
    return pointed;
  }
};

namespace cpu {

/// Windows on a track read a copy.
template <std::size_t Rank, Trivial T, bool IsScaled>
class TrackReader<Rank, Windows<T, Rank, IsScaled>> {
  using Whole = Windows<T, Rank, IsScaled>;

 public:
  static TrackLimits limitsOf(const Whole& whole, std::size_t axis, std::size_t width) {
    if (IsScaled && width > 1) return {0};
    const TrackLimits limits = WindowCopy<T, Rank>::limitsOf(whole.field, axis, width);
    const auto stride = static_cast<std::size_t>(whole.field.axes[axis].stride);
    return {limits.steps / stride, limits.cost * stride};
  }

  explicit TrackReader(const Whole& whole) : whole_(whole) {}

  [[gnu::noinline]] void moveTo(const Track<Rank>& track) {
    PerAxis centre = whole_.centreOf(track.siteAt(0));
    axis_ = track.axis;
    first_ = centre[axis_];
    for (std::size_t k = 0; k < Rank; ++k) centre[k] += whole_.field.axes[k].origin;
    copy_.fill(whole_.field, track, centre, stepsTo(track.siteAt(track.steps - 1)) + 1);
  }

  MIRRORED_DETAIL_INLINE Window<T> operator()(std::size_t k, const Site<Rank>& site) const {
    return copy_.at(whole_.field, IsScaled ? stepsTo(site) : k);
  }

 private:
  [[nodiscard]] MIRRORED_DETAIL_INLINE std::size_t stepsTo(const Site<Rank>& site) const {
    return static_cast<std::size_t>(whole_.centreOf(site)[axis_] - first_);
  }

  const Whole& whole_;
  std::size_t axis_ = 0;
  std::ptrdiff_t first_ = 0;  ///< The first centre along that axis.
  WindowCopy<T, Rank> copy_;
};

}  // namespace cpu

/// What `window` returns.
template <Element T, std::size_t Rank, bool IsScaled = false>
struct WindowInput {
  /// The edges are left to the caller.
  WindowInput(const Operand& array, std::shared_ptr<const void> owner, const char* name,
              const Region& centres, bool isShared)
      : array(array), owner(std::move(owner)), layout(name, centres, isShared) {}
  /// The same windows, which are about to be scaled.
  template <bool WasScaled>
    requires(IsScaled && !WasScaled)
  explicit WindowInput(const WindowInput<T, Rank, WasScaled>& plain)
      : array(plain.array), owner(plain.owner), layout(plain.layout) {
    layout.isScaled = true;
    std::memcpy(static_cast<void*>(constants), plain.constants, sizeof(constants));
  }

  Operand array;
  std::shared_ptr<const void> owner;
  WindowLayout layout;
  Slot<T> constants[kEdgeConstants<T>];

  /// The window around `step * i` on each axis, in place of that around i.
  [[nodiscard]] WindowInput<T, Rank, true> stride(const AxisNumbers& step) const
    requires(!IsScaled)
  {
    return scaled(&WindowAxis::stride, "stride", step);
  }
  /// The window around `i / times` on each axis.
  [[nodiscard]] WindowInput<T, Rank, true> repeat(const AxisNumbers& times) const
    requires(!IsScaled)
  {
    return scaled(&WindowAxis::repeat, "repeat", times);
  }

  Windows<T, Rank, IsScaled> addTo(OperandList& list) const {
    const WindowLayout& used = IsScaled ? scaledFor(list) : layout;
    addWindows(list, array, used);
    return {used, constants};
  }

 private:
  const WindowLayout& scaledFor(OperandList& list) const {
    WindowLayout& own = list.arena.make<WindowLayout>(layout);
    own.scaleTo(list.space);
    return own;
  }

  [[nodiscard]] WindowInput<T, Rank, true> scaled(std::ptrdiff_t WindowAxis::* member,
                                                  const char* what,
                                                  const AxisNumbers& numbers) const {
    WindowInput<T, Rank, true> input(*this);
    input.layout.set(member, what, numbers.given(), 1);
    return input;
  }
};

/// The operand of the array under some windows.
template <Windowable C>
Operand arrayUnder(const C& source) {
  if constexpr (AnyBox<C>) {
    Operand grid = operandOf(source.grid());
    grid.shape = source.region().grid;
    return grid;
  } else {
    return operandOf(source);
  }
}

/// Windows of radius 0 on each element of `source`, with no edges yet.
template <Windowable C>
WindowInput<ValueOf<C>, kRankOf<C>> bareWindowsOn(const char* name, const C& source) {
  const Operand array = arrayUnder(source);
  if constexpr (AnyBox<C>) {
    return {array, ownerOf(source.grid()), name, source.region(), false};
  } else {
    const Shape shape = array.shape.rank == 0 ? Shape{1, {array.range.size()}} : array.shape;
    return {
        array, ownerOf(source), name, {array.range.begin, shape, {}, shape}, SharedContainer<C>};
  }
}

/// `window`, under the name of the user's call.
template <Windowable C>
WindowInput<ValueOf<C>, kRankOf<C>> windowsOn(const char* name, const C& source,
                                              const AxisNumbers& radius,
                                              const WindowEdges<ValueOf<C>>& edges) {
  using T = ValueOf<C>;
  constexpr std::size_t kRank = kRankOf<C>;
  WindowInput<T, kRank> input = bareWindowsOn(name, source);
  WindowLayout& layout = input.layout;
  layout.set(&WindowAxis::radius, "radius", radius.given(), 0);
  const auto edgeAt = [&](std::size_t axis, std::size_t side) -> const TypedEdge<T>& {
    const std::size_t count = edges.given().size();
    return edges.given()[count == 1 ? 0 : layout.edgeOfFace(2 * axis + side, count)];
  };
  for (std::size_t axis = 0; axis < kRank; ++axis) {
    layout.axes[axis].low = edgeAt(axis, 0).rule;
    layout.axes[axis].high = edgeAt(axis, 1).rule;
  }
  for (std::size_t face = 0; face < lesser(2 * kRank, kEdgeConstants<T>); ++face)
    new (input.constants + face) Slot<T>(edgeAt(kRank - 1 - face / 2, face % 2).constant);
  return input;
}

struct MakeWindow {
  template <Windowable C>
  [[nodiscard]] auto operator()(const C& source, const AxisNumbers& radius,
                                const WindowEdges<ValueOf<C>>& edges) const {
    return windowsOn("window", source, radius, edges);
  }
};

}  // namespace detail

/// `window(a, radius, edges)` is an input that gives the `Window` around each element of a vector,
/// grid or box. A device is sent its part and a halo. On a box, the windows read the grid around
/// it.
///
/// `.stride(s)` of it gives the window around `s * i` on each axis, and `.repeat(s)` that around
/// `i / s`; those take their extents from the call's other operands. A negative radius, a stride or
/// repeat below 1, or a wrong count of numbers or edges throws `std::invalid_argument`.
inline constexpr detail::MakeWindow window{};

}  // namespace mirrored
