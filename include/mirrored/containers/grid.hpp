#pragma once

#include <array>

#include "mirrored/containers/grid_box.hpp"
#include "mirrored/containers/vector.hpp"
#include "mirrored/runtime/operand.hpp"

namespace mirrored {

template <class T, std::size_t Rank = 2>
class GridSlice;

namespace detail {

template <std::size_t>
using Coordinate = std::size_t;

template <class T, class Flat, class Axes>
class GridAccess;

/// What grids and their slices share. A coordinate outside its extent throws `std::out_of_range`.
template <class T, class Flat, std::size_t... Axis>
class GridAccess<T, Flat, std::index_sequence<Axis...>> : protected Flat {
  static_assert(std::same_as<std::remove_const_t<T>, typename Flat::value_type>);

 public:
  /// The number of axes.
  static constexpr std::size_t rank = sizeof...(Axis);

  using typename Flat::const_reference;
  using typename Flat::reference;
  using typename Flat::size_type;
  using typename Flat::value_type;

  using Flat::context;
  using Flat::distribution;
  using Flat::empty;
  using Flat::name;
  using Flat::size;

  using Flat::deviceRead;
  using Flat::deviceReadWrite;
  using Flat::deviceWrite;
  using Flat::hostRead;
  using Flat::hostReadWrite;
  using Flat::hostWrite;

  using Flat::copyDeviceToHost;
  using Flat::copyHostToDevice;
  using Flat::deviceChanged;
  using Flat::hostValid;
  using Flat::markDeviceChanged;
  using Flat::markHostChanged;
  using Flat::releaseDevice;

  using Flat::begin;
  using Flat::cbegin;
  using Flat::cend;
  using Flat::data;
  using Flat::end;

  /// The size along one axis. Throws `std::out_of_range` if there is no such axis.
  [[nodiscard]] size_type extent(size_type axis) const {
    checkIndex("extent", axis, rank);
    return extents_[axis];
  }
  /// The sizes along all axes.
  [[nodiscard]] Extents<rank> extents() const noexcept { return extents_; }

  /// An element, as a vector's `[]` gives it.
  reference operator()(Coordinate<Axis>... at) { return (*this)[indexOf(at...)]; }
  /// An element, as a vector's `[]` gives it.
  const_reference operator()(Coordinate<Axis>... at) const { return (*this)[indexOf(at...)]; }
  /// A copy of an element. Brings only its block.
  [[nodiscard]] value_type get(Coordinate<Axis>... at) const { return Flat::get(indexOf(at...)); }
  /// A real reference to one element, as a vector's `ref` gives it.
  [[nodiscard]] T& ref(Coordinate<Axis>... at) { return Flat::ref(indexOf(at...)); }
  /// The same, read-only.
  [[nodiscard]] const T& ref(Coordinate<Axis>... at) const { return Flat::ref(indexOf(at...)); }
  /// Overwrites an element, as a vector's `set` does.
  void set(Coordinate<Axis>... at, const value_type& value) { Flat::set(indexOf(at...), value); }
  /// Calls `change(T&)` on an element. Brings and marks only its block.
  template <std::invocable<T&> Change>
  void update(Coordinate<Axis>... at, Change change) {
    Flat::update(indexOf(at...), std::move(change));
  }

  /// All the elements, in row-major order.
  [[nodiscard]] Slice<T> flat() { return this->slice(0, size()); }
  /// The same, read-only.
  [[nodiscard]] Slice<const T> flat() const { return this->slice(0, size()); }
  /// A handle on `count` indices of the first axis, from `first`. Throws `std::out_of_range`.
  [[nodiscard]] GridSlice<T, rank> rows(size_type first, size_type count) {
    return rowsOf(flat(), first, count);
  }
  /// The same, read-only.
  [[nodiscard]] GridSlice<const T, rank> rows(size_type first, size_type count) const {
    return rowsOf(flat(), first, count);
  }
  /// A handle on the sub-grid of `extents` that begins at `origin`. Throws `std::out_of_range`.
  [[nodiscard]] GridBox<T, rank> box(const Extents<rank>& origin, const Extents<rank>& extents) {
    return GridBox<T, rank>(flat(), extents_).box(origin, extents);
  }
  /// The same, read-only.
  [[nodiscard]] GridBox<const T, rank> box(const Extents<rank>& origin,
                                           const Extents<rank>& extents) const {
    return GridBox<const T, rank>(flat(), extents_).box(origin, extents);
  }

 protected:
  friend struct Internals;

  [[nodiscard]] const Flat& elements() const { return *this; }

  GridAccess(Flat&& flat, const Coordinates<rank>& extents)
      : Flat(std::move(flat)), extents_(extents) {}

  [[nodiscard]] size_type rowLength() const { return rowLengthOf(toShape(extents_)); }

  Coordinates<rank> extents_;

 private:
  [[nodiscard]] size_type indexOf(Coordinate<Axis>... at) const {
    size_type index = 0;
    ((checkIndex("grid access", at, extents_[Axis]), index = index * extents_[Axis] + at), ...);
    return index;
  }

  template <Element U>
  [[nodiscard]] GridSlice<U, rank> rowsOf(Slice<U> all, size_type first, size_type count) const {
    checkRange("rows", first, count, extents_[0]);
    Coordinates<rank> extents = extents_;
    extents[0] = count;
    return {all.slice(first * rowLength(), count * rowLength()), extents};
  }
};

}  // namespace detail

/// A light handle on consecutive rows of a grid, usable wherever a grid is.
template <class T, std::size_t Rank>
class GridSlice : public detail::GridAccess<T, Slice<T>, std::make_index_sequence<Rank>> {
  static_assert(detail::Element<T>);

 public:
  /// Sees `elements` as a grid. Throws `std::invalid_argument` unless they are as many.
  GridSlice(const Slice<T>& elements, const Extents<Rank>& extents)
      : GridSlice::GridAccess(Slice<T>(elements), extents) {
    detail::checkSize("GridSlice", "the slice", elements.size(),
                      detail::checkedVolume(detail::toShape(extents)));
  }
  /// All of a grid or of another slice.
  template <class Grid>
    requires(std::remove_cvref_t<Grid>::rank == Rank &&
             !std::same_as<std::remove_cvref_t<Grid>, GridSlice>) &&
            requires(Grid& grid) {
              { grid.flat() } -> std::convertible_to<Slice<T>>;
            }
  GridSlice(Grid&& grid) : GridSlice(grid.flat(), grid.extents()) {}

  /// Another handle on the same elements.
  GridSlice(const GridSlice&) = default;
  /// Makes a named handle refer to other elements. It copies no values: `map` does that.
  GridSlice& operator=(const GridSlice&) & = default;
};

/// A row-major, unpadded array of rank 2 to 4, with the coherence of a `MirroredVector`.
/// Devices share it along the first axis. Extents too large throw `std::length_error`.
template <class T, std::size_t Rank = 2>
class MirroredGrid
    : public detail::GridAccess<T, MirroredVector<T>, std::make_index_sequence<Rank>> {
  static_assert(sizeof(Extents<Rank>) != 0);
  using Flat = MirroredVector<T>;
  using Base = detail::GridAccess<T, Flat, std::make_index_sequence<Rank>>;

 public:
  /// No elements.
  MirroredGrid() : Base(Flat(), {}) {}
  /// Every element `T{}`. Zeros take no memory until they are used.
  explicit MirroredGrid(const Extents<Rank>& extents, const Context& context = Context::global())
      : MirroredGrid(extents, T(), context) {}
  /// Every element `value`.
  MirroredGrid(const Extents<Rank>& extents, const T& value,
               const Context& context = Context::global())
      : MirroredGrid(Adopt(), Flat(volumeOf(extents), value, context), extents) {}
  /// Elements of unspecified value.
  template <std::same_as<Uninitialized> Tag>
  MirroredGrid(const Extents<Rank>& extents, Tag /*uninitialized*/,
               const Context& context = Context::global())
      : MirroredGrid(Adopt(), Flat(volumeOf(extents), uninitialized, context), extents) {}
  /// Copies as a vector does.
  MirroredGrid(const MirroredGrid& other)
      : MirroredGrid(Adopt(), Flat(other.vector()), other.extents_) {}
  /// Takes the storage; `other` is left empty.
  MirroredGrid(MirroredGrid&& other) noexcept : Base(Flat(other.context()), {}) { swap(other); }
  /// Frees the memory as a vector does.
  ~MirroredGrid() = default;

  /// Copies the extents and values, but keeps the context and distribution.
  MirroredGrid& operator=(const MirroredGrid& other) {
    if (this == &other) return *this;
    Flat::operator=(other.vector());
    this->extents_ = other.extents_;
    keepRowsWhole();
    return *this;
  }
  /// Takes the storage; `other` is left empty.
  MirroredGrid& operator=(MirroredGrid&& other) noexcept {
    MirroredGrid(std::move(other)).swap(*this);
    return *this;
  }

  using Flat::distribute;
  using Flat::setName;

  /// Exchanges the extents and the storage.
  void swap(MirroredGrid& other) noexcept {
    Flat::swap(other);
    this->extents_.swap(other.extents_);
  }
  /// The same.
  friend void swap(MirroredGrid& a, MirroredGrid& b) noexcept { a.swap(b); }

  /// Compares the extents, and the elements on the host.
  friend bool operator==(const MirroredGrid& a, const MirroredGrid& b) {
    return a.extents_ == b.extents_ && a.vector() == b.vector();
  }

 private:
  struct Adopt {};

  template <std::same_as<Adopt> Tag>
  MirroredGrid(Tag /*adopt*/, Flat&& flat, const Coordinates<Rank>& extents)
      : Base(std::move(flat), extents) {
    keepRowsWhole();
  }

  static std::size_t volumeOf(const Extents<Rank>& extents) {
    return detail::checkedVolume(detail::toShape(extents));
  }

  [[nodiscard]] const Flat& vector() const { return *this; }
  void keepRowsWhole() { this->own().setRowLength(this->rowLength()); }
};

}  // namespace mirrored
