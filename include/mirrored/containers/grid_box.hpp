#pragma once

#include "mirrored/containers/extents.hpp"
#include "mirrored/containers/slice.hpp"
#include "mirrored/runtime/region.hpp"

namespace mirrored {

/// A light handle on a rectangular part of a grid, which skeletons read and write.
/// `GridBox<const T>` only reads. It shares the grid's storage, as a slice does.
template <class T, std::size_t Rank = 2>
class GridBox {
  static_assert(detail::Element<T>);

 public:
  /// The number of axes.
  static constexpr std::size_t rank = Rank;
  /// The element type.
  using value_type = std::remove_const_t<T>;

  /// For the library's own use: all of a grid.
  GridBox(const Slice<T>& grid, const Extents<Rank>& extents)
      : grid_(grid),
        region_{detail::Internals::range(grid).begin,
                detail::toShape(extents),
                {},
                detail::toShape(extents)} {}
  /// The same elements, read-only.
  template <class U>
    requires(std::same_as<const U, T> && !std::same_as<U, T>)
  GridBox(const GridBox<U, Rank>& other) : grid_(other.grid()), region_(other.region()) {}

  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return region_.size(); }
  /// Whether there are none.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// The size along one axis. Throws `std::out_of_range` if there is no such axis.
  [[nodiscard]] std::size_t extent(std::size_t axis) const {
    detail::checkIndex("extent", axis, Rank);
    return region_.shape.extents[axis];
  }
  /// The sizes along all axes.
  [[nodiscard]] Extents<Rank> extents() const noexcept {
    return detail::toCoordinates<Rank>(region_.shape);
  }
  /// The devices that it lives on.
  [[nodiscard]] Context context() const noexcept { return grid_.context(); }

  /// A box within this one, from `origin` in this one's coordinates. Throws `std::out_of_range`.
  [[nodiscard]] GridBox box(const Extents<Rank>& origin, const Extents<Rank>& extents) const {
    detail::checkBox(region_.shape, detail::toShape(origin), detail::toShape(extents));
    GridBox inner = *this;
    inner.region_.shape = detail::toShape(extents);
    for (std::size_t axis = 0; axis < Rank; ++axis) inner.region_.origin[axis] += origin[axis];
    return inner;
  }

  /// For the library's own use.
  [[nodiscard]] const Slice<T>& grid() const noexcept { return grid_; }
  /// For the library's own use.
  [[nodiscard]] const detail::Region& region() const noexcept { return region_; }

 private:
  Slice<T> grid_;
  detail::Region region_;
};

}  // namespace mirrored
