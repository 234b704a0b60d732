#pragma once

#include <cassert>

#include "mirrored/skeletons/edge.hpp"
#include "mirrored/skeletons/sites.hpp"

namespace mirrored {

namespace detail {

/// The array under some windows, as one part sees it. A row is an index along the slowest axis.
template <Trivial T>
struct Field {
  std::array<WindowAxis, kMaxRank> axes{};  ///< Fastest first.
  PerAxis strides{};
  Slot<T> constants[kEdgeConstants<T>];  ///< For the low and the high face of each axis in turn.
  const T* near = nullptr;               ///< The rows from `nearBegin` to `nearEnd`.
  std::ptrdiff_t nearBegin = 0;
  std::ptrdiff_t nearEnd = 0;
  /// The rest: what the windows reach by wrapping round, or in other processes. Its rows go on from
  /// `farBegin`, round the end of the array, and after `gapBegin` of them leave out `gapSize`.
  const T* far = nullptr;
  std::ptrdiff_t farBegin = 0;
  std::ptrdiff_t gapBegin = 0;
  std::ptrdiff_t gapSize = 0;

  /// The element at a position that may lie outside the array.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN T read(std::size_t rank,
                                                          PerAxis position) const {
    for (std::size_t k = 0; k < rank; ++k) {
      const bool isLow = position[k] < 0;
      if (!isLow && position[k] < axes[k].extent) continue;
      const EdgeRule rule = choose(isLow, axes[k].low, axes[k].high);
      if (rule == EdgeRule::constant) return constantOf(k, isLow);
      position[k] = foldIndex(rule, position[k], axes[k].extent);
    }
    return detail::copyOf(*addressOf(rank, position));
  }

  /// The same as a call, which leaves a user's function short enough for the host's compiler to
  /// inline. An array as its argument would keep the position in memory.
  [[nodiscard, gnu::noinline, gnu::pure]] T readApart(std::size_t rank, std::ptrdiff_t x,
                                                      std::ptrdiff_t y, std::ptrdiff_t z,
                                                      std::ptrdiff_t w) const {
    if (rank == 2) return read(2, {x, y});
    return rank == 1 ? read(1, {x}) : read(rank, {x, y, z, w});
  }

  /// The same for one that folds back at most once. It has no branch, so that on a GPU all the
  /// reads of a window are in flight together.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN T readOnRim(std::size_t rank,
                                                               PerAxis position) const {
    bool isConstant = false;
    Slot<T> constant = constants[0];
    for (std::size_t k = rank; k-- > 0;) {
      const std::ptrdiff_t at = position[k];
      const std::ptrdiff_t last = axes[k].extent - 1;
      const bool isLow = at < 0;
      const bool isOutside = static_cast<std::size_t>(at) > static_cast<std::size_t>(last);
      const EdgeRule rule = choose(isLow, axes[k].low, axes[k].high);
      const std::ptrdiff_t face = choose<std::ptrdiff_t>(isLow, 0, last);
      const std::ptrdiff_t wrapped = at + choose(isLow, last + 1, -last - 1);
      const std::ptrdiff_t folded = choose(rule == EdgeRule::wrap, wrapped,
                                           choose(rule == EdgeRule::reflect, 2 * face - at, face));
      position[k] = choose(isOutside, folded, at);
      const bool meetsConstant = isOutside & (rule == EdgeRule::constant);
      constant = choose<Slot<T>>(meetsConstant, constantOf(k, isLow), constant);
      isConstant |= meetsConstant;
    }
    position[rank - 1] = choose(isConstant, nearBegin, position[rank - 1]);
    return choose(isConstant, constant.value, *addressOf(rank, position));
  }

  /// Where `read` finds a position. One of the two is null.
  struct Location {
    const T* element;
    const T* constant;
  };
  [[nodiscard]] Location locate(std::size_t rank, PerAxis position) const {
    for (std::size_t k = 0; k < rank; ++k) {
      const bool isLow = position[k] < 0;
      if (!isLow && position[k] < axes[k].extent) continue;
      const EdgeRule rule = isLow ? axes[k].low : axes[k].high;
      if (rule == EdgeRule::constant)
        return {nullptr, &constants[(2 * k + (isLow ? 0 : 1)) % kEdgeConstants<T>].value};
      position[k] = foldIndex(rule, position[k], axes[k].extent);
    }
    return {addressOf(rank, position), nullptr};
  }

 private:
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN T constantOf(std::size_t axis,
                                                                bool isLow) const {
    return choose(isLow, constants[2 * axis % kEdgeConstants<T>].value,
                  constants[(2 * axis + 1) % kEdgeConstants<T>].value);
  }

  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN const T* addressOf(std::size_t rank,
                                                                      PerAxis inside) const {
    const std::ptrdiff_t row = inside[rank - 1];
    const bool isNear = (nearBegin <= row) & (row < nearEnd);
    std::ptrdiff_t onRing =
        row - farBegin + choose<std::ptrdiff_t>(row < farBegin, axes[rank - 1].extent, 0);
    onRing -= choose<std::ptrdiff_t>(onRing < gapBegin, 0, gapSize);
    inside[rank - 1] = choose(isNear, row - nearBegin, onRing);
    return choose(isNear, near, far) + offsetOf(inside, strides);
  }
};

}  // namespace detail

/// The neighbourhood of one element, which a `window` input or a `stencil` gives. Offsets run from
/// `-radius` to `radius`, which builds without `NDEBUG` assert.
template <detail::Element T>
class Window {
 public:
  /// For the library's own use. An interior `position` counts from `base`, and any other from the
  /// start of the array. A copied window is around `base`, and has the copy's strides in its place.
  MIRRORED_FN Window(const detail::Field<T>& field, std::size_t rank,
                     const detail::PerAxis& position, const T* base, detail::Zone zone)
      : field_(&field), rank_(rank), position_(position), base_(base), zone_(zone) {}

  /// The element `offset` further along the last axis.
  MIRRORED_DETAIL_INLINE MIRRORED_FN T operator[](std::ptrdiff_t offset) const {
    return (*this)(offset);
  }

  /// The element at one offset for each axis, slowest first: `w(dy, dx)`. Corners are included.
  template <std::integral... Offsets>
    requires(sizeof...(Offsets) >= 1 && sizeof...(Offsets) <= detail::kMaxRank)
  MIRRORED_DETAIL_INLINE MIRRORED_FN T operator()(Offsets... offsets) const {
    assert(sizeof...(Offsets) <= rank_ && "a window takes at most one offset for each axis");
    const std::ptrdiff_t slowestFirst[] = {0, 0, 0, static_cast<std::ptrdiff_t>(offsets)...};
    constexpr std::size_t kLast = 2 + sizeof...(Offsets);
    // If it were const, g++ would keep it in memory, and use no SIMD instructions.
    detail::PerAxis position{moved(0, slowestFirst[kLast]), moved(1, slowestFirst[kLast - 1]),
                             moved(2, slowestFirst[kLast - 2]), moved(3, slowestFirst[kLast - 3])};
    if (zone_ == detail::Zone::interior)
      return detail::copyOf(base_[detail::offsetOf(position, field_->strides)]);
#ifdef __CUDA_ARCH__
    if (zone_ == detail::Zone::rim) return field_->readOnRim(rank_, position);
    return field_->read(rank_, position);
#else
    if (zone_ == detail::Zone::copied) {
      return detail::copyOf(
          base_[slowestFirst[kLast] * position_[0] + slowestFirst[kLast - 1] * position_[1] +
                slowestFirst[kLast - 2] * position_[2] + slowestFirst[kLast - 3] * position_[3]]);
    }
    return field_->readApart(rank_, position[0], position[1], position[2], position[3]);
#endif
  }

  /// The radius along the last axis.
  [[nodiscard]] MIRRORED_FN std::ptrdiff_t radius() const { return field_->axes[0].radius; }
  /// The radius along one axis, of which the slowest is 0.
  [[nodiscard]] MIRRORED_FN std::ptrdiff_t radius(std::size_t axis) const {
    assert(axis < rank_ && "a window has no such axis");
    return field_->axes[rank_ - 1 - axis].radius;
  }

 private:
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::ptrdiff_t moved(
      std::size_t axis, std::ptrdiff_t offset) const {
    assert(-field_->axes[axis].radius <= offset && offset <= field_->axes[axis].radius &&
           "an offset is beyond the stencil's radius");
    return position_[axis] + offset;
  }

  const detail::Field<T>* field_;
  std::size_t rank_;
  detail::PerAxis position_;
  const T* base_;
  detail::Zone zone_;
};

}  // namespace mirrored
