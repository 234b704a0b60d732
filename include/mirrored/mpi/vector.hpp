#pragma once

#include "mirrored/mpi/distributed.hpp"

namespace mirrored {

/// A vector of fixed size, of which each rank holds a consecutive block as a `MirroredVector`. The
/// blocks differ in size by at most one. Skeletons take it as they take a vector, with global
/// indices, and are then collective.
///
/// The constructors that take a size are collective. Copy, move, swap and destruction are not, and
/// treat the block as a vector does.
template <class T>
class DistributedVector : public detail::Distributed<T, MirroredVector<T>, std::size_t> {
  static_assert(detail::Element<T>);

 public:
  /// `count` times `T{}`. Zeros take no memory until they are used.
  DistributedVector(std::size_t count, const Communicator& communicator)
      : DistributedVector(count, T(), communicator) {}
  /// `count` times `value`.
  DistributedVector(std::size_t count, const T& value, const Communicator& communicator)
      : DistributedVector::Distributed("DistributedVector", count, value, communicator) {}
  /// `count` elements of unspecified value.
  template <std::same_as<Uninitialized> Tag>
  DistributedVector(std::size_t count, Tag tag, const Communicator& communicator)
      : DistributedVector::Distributed("DistributedVector", count, tag, communicator) {}

  /// Exchanges the blocks, sizes and communicators.
  void swap(DistributedVector& other) noexcept { this->exchange(other); }
  /// The same.
  friend void swap(DistributedVector& a, DistributedVector& b) noexcept { a.swap(b); }
};

}  // namespace mirrored
