#pragma once

#include "mirrored/mpi/distributed.hpp"

namespace mirrored {

/// A grid of which each rank holds consecutive rows, indices of the first axis, as a
/// `MirroredGrid`. Otherwise as `DistributedVector`.
template <class T, std::size_t Rank = 2>
class DistributedGrid : public detail::Distributed<T, MirroredGrid<T, Rank>, Coordinates<Rank>> {
  static_assert(detail::Element<T>);

 public:
  /// The number of axes.
  static constexpr std::size_t rank = Rank;

  /// Every element `T{}`. Zeros take no memory until they are used.
  DistributedGrid(const Extents<Rank>& extents, const Communicator& communicator)
      : DistributedGrid(extents, T(), communicator) {}
  /// Every element `value`.
  DistributedGrid(const Extents<Rank>& extents, const T& value, const Communicator& communicator)
      : DistributedGrid::Distributed("DistributedGrid", extents, value, communicator) {}
  /// Elements of unspecified value.
  template <std::same_as<Uninitialized> Tag>
  DistributedGrid(const Extents<Rank>& extents, Tag tag, const Communicator& communicator)
      : DistributedGrid::Distributed("DistributedGrid", extents, tag, communicator) {}

  /// The global size along one axis. Throws `std::out_of_range` if there is no such axis.
  [[nodiscard]] std::size_t extent(std::size_t axis) const {
    detail::checkIndex("extent", axis, Rank);
    return this->sizes_[axis];
  }
  /// The global sizes along all axes.
  [[nodiscard]] Extents<Rank> extents() const noexcept { return this->sizes_; }

  /// Exchanges the blocks, extents and communicators.
  void swap(DistributedGrid& other) noexcept { this->exchange(other); }
  /// The same.
  friend void swap(DistributedGrid& a, DistributedGrid& b) noexcept { a.swap(b); }
};

}  // namespace mirrored
