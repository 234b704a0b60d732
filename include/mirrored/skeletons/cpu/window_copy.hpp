#pragma once

#include "mirrored/skeletons/cpu/track.hpp"
#include "mirrored/skeletons/window.hpp"

namespace mirrored::detail::cpu {

/// What the windows on a track read, with the edges applied. It has a strip for each offset on the
/// other axes, so every read of neighbouring positions finds neighbouring elements, as SIMD needs.
template <Trivial T, std::size_t Rank>
class WindowCopy {
 public:
  static TrackLimits limitsOf(const Field<T>& field, std::size_t axis, std::size_t width) {
    const TrackLimits each = TrackLimits::ofArray<T>(field.strides, axis, width);
    std::size_t strips = 1;
    for (std::size_t k = 0; k < Rank; ++k) {
      if (k != axis) strips = std::min(strips * (std::min(haloOf(field, k), kRoom) + 1), kRoom + 1);
    }
    const std::size_t steps = std::min(kRoom / strips / width, each.steps);
    return {steps - std::min(steps, haloOf(field, axis)), strips * each.cost};
  }

  /// Copies for `steps` steps of `track`, whose first window is around the element `centre`.
  void fill(const Field<T>& field, const Track<Rank>& track, PerAxis centre, std::size_t steps) {
    const Strip shape{track.axis, track.width, steps + haloOf(field, track.axis)};
    const auto length = static_cast<std::ptrdiff_t>(shape.steps * shape.width);
    PerAxis corner{};
    PerAxis counts{};
    std::ptrdiff_t size = length;
    first_ = 0;
    for (std::size_t k = 0; k < Rank; ++k) {
      corner[k] = centre[k] - field.axes[k].radius;
      counts[k] = k == track.axis ? 1 : 2 * field.axes[k].radius + 1;
      strides_[k] = k == track.axis ? static_cast<std::ptrdiff_t>(track.width) : size;
      first_ += field.axes[k].radius * strides_[k];
      size *= counts[k];
    }
    PerAxis offset{};
    for (Slot<T>* strip = values_; strip != values_ + size; strip += length) {
      fillStrip(strip, shape, field, sum(corner, offset));
      advance(offset, counts);
    }
  }

  /// The window that is `k` elements along the strips.
  [[nodiscard]] MIRRORED_DETAIL_INLINE Window<T> at(const Field<T>& field, std::size_t k) const {
    return {field, Rank, strides_, &values_[0].value + first_ + k, Zone::copied};
  }

 private:
  struct Strip {
    std::size_t axis;
    std::size_t width;
    std::size_t steps;
  };

  static constexpr std::size_t kRoom = std::max<std::size_t>(16384 / sizeof(T), 1);

  static std::size_t haloOf(const Field<T>& field, std::size_t axis) {
    return 2 * static_cast<std::size_t>(field.axes[axis].radius);
  }

  static PerAxis sum(PerAxis a, const PerAxis& b) {
    for (std::size_t k = 0; k < Rank; ++k) a[k] += b[k];
    return a;
  }
  /// Moves to the next position in row-major order.
  static void advance(PerAxis& position, const PerAxis& extents) {
    for (std::size_t k = 0; k < Rank && ++position[k] == extents[k]; ++k) position[k] = 0;
  }

  // A dense array is copied in one piece, which is right but for the columns beyond an edge.
  static void fillStrip(Slot<T>* strip, const Strip& shape, const Field<T>& field,
                        const PerAxis& from) {
    PerAxis extents{};
    PerAxis aligned = from;
    std::ptrdiff_t shift = 0;
    for (std::size_t k = 0; k < shape.axis; ++k) {
      extents[k] = field.axes[k].extent;
      shift += std::exchange(aligned[k], 0) * field.strides[k];
    }
    const bool isDense = static_cast<std::size_t>(field.strides[shape.axis]) == shape.width;
    const T* const whole = isDense ? field.locate(Rank, aligned).element : nullptr;
    const std::size_t length = shape.steps * shape.width;
    if (const auto lost = static_cast<std::size_t>(std::abs(shift));
        whole != nullptr && lost < length) {
      copyElements(whole + (shift < 0 ? 0 : lost), length - lost,
                   &strip[shift < 0 ? lost : 0].value);
    }
    PerAxis column{};
    for (std::size_t j = 0; j < shape.width; ++j, advance(column, extents)) {
      const PerAxis position = sum(from, column);
      bool isCopied = whole != nullptr;
      for (std::size_t k = 0; k < shape.axis; ++k)
        isCopied &= 0 <= position[k] && position[k] < extents[k];
      if (!isCopied) fillColumn(strip + j, shape, field, position);
    }
  }

  static void fillColumn(Slot<T>* to, Strip shape, const Field<T>& field, const PerAxis& position) {
    const auto [element, constant] = field.locate(Rank, position);
    const T* const from = element != nullptr ? element : constant;
    const auto step = static_cast<std::size_t>(element != nullptr ? field.strides[shape.axis] : 0);
    copySpaced(from, step, shape.steps, &to->value, shape.width);
  }

  PerAxis strides_{};
  std::ptrdiff_t first_ = 0;  ///< Where the first window has its centre.
  Slot<T> values_[kRoom];
};

}  // namespace mirrored::detail::cpu
