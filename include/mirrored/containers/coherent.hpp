#pragma once

#include "mirrored/containers/views.hpp"
#include "mirrored/runtime/explicit_layer.hpp"

namespace mirrored::detail {

/// The extent of a container: everything in its storage.
struct WholeExtent {
  static Range rangeIn(const Storage& storage) { return {0, storage.size}; }
  static std::size_t sizeIn(const Storage& storage) { return storage.size; }
  static std::size_t locate(const Storage& /*storage*/, std::size_t index) { return index; }
  static GrantCache& grantsIn(Storage& storage) { return storage.grants; }
};

/// The extent of a slice, which its owner may no longer cover.
struct PartExtent {
  Range range;
  mutable GrantCache grants;

  [[nodiscard]] Range rangeIn(const Storage& storage) const {
    checkRange("slice", range.begin, range.size(), storage.size);
    return range;
  }
  [[nodiscard]] std::size_t sizeIn(const Storage& /*storage*/) const { return range.size(); }
  [[nodiscard]] std::size_t locate(const Storage& storage, std::size_t index) const {
    checkIndex("slice", index, range.size());
    return rangeIn(storage).begin + index;
  }
  GrantCache& grantsIn(Storage& /*storage*/) const { return grants; }
};

/// What every container and slice has: a size, a context, views and the explicit layer.
/// A device number that the context lacks throws `std::invalid_argument`, and a clash with an
/// open view `AccessConflict`.
template <class T, class Extent>
class Coherent {
  static_assert(Element<T>,
                "mirrored: the element type must be trivially copyable, or a pair, tuple or "
                "std::array of such types, and not a C array. If its bytes are all there is to it, "
                "opt in: template <> inline constexpr bool mirrored::kCopiesAsBytes<T> = true;");
  static_assert(alignof(T) <= 256, "mirrored: elements can be aligned to at most 256 bytes");

 public:
  /// The element type.
  using value_type = std::remove_const_t<T>;
  /// The type of sizes and indices.
  using size_type = std::size_t;

  /// The number of elements.
  [[nodiscard]] size_type size() const noexcept { return extent_.sizeIn(*storage_); }
  /// Whether there are none.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// The devices that it lives on.
  [[nodiscard]] Context context() const noexcept { return storage_->context(); }
  /// Where work on it runs.
  [[nodiscard]] Distribution distribution() const { return storage_->distribution(); }

  /// What a trace calls it, or a slice's owner; empty unless it was given one.
  [[nodiscard]] std::string name() const { return storage_->name(); }

  /// Downloads what is stale, and waits for it. Marks nothing.
  [[nodiscard]] HostView<const T> hostRead() const { return onHost<const T>(Access::read); }
  /// Downloads what is stale, waits for it, and marks the range changed.
  [[nodiscard]] HostView<T> hostReadWrite()
    requires(!std::is_const_v<T>)
  {
    return onHost<T>(Access::readWrite);
  }
  /// Downloads nothing, and marks the range changed. Unwritten elements are unspecified, unless
  /// the host had them.
  [[nodiscard]] HostView<T> hostWrite()
    requires(!std::is_const_v<T>)
  {
    return onHost<T>(Access::write);
  }

  /// Brings what is stale to `device`, and orders `stream`, which must outlive the view, after
  /// earlier writes. Does not block on a GPU. Throws `OutOfMemory` if the range does not fit.
  [[nodiscard]] DeviceView<const T> deviceRead(int device = 0, StreamRef stream = {}) const {
    return onDevice<const T>(Access::read, device, stream);
  }
  /// As `deviceRead`, but also after earlier reads; all other copies become stale.
  [[nodiscard]] DeviceView<T> deviceReadWrite(int device = 0, StreamRef stream = {})
    requires(!std::is_const_v<T>)
  {
    return onDevice<T>(Access::readWrite, device, stream);
  }
  /// As `deviceReadWrite`, but transfers nothing. Unwritten elements are unspecified, unless the
  /// device had them.
  [[nodiscard]] DeviceView<T> deviceWrite(int device = 0, StreamRef stream = {})
    requires(!std::is_const_v<T>)
  {
    return onDevice<T>(Access::write, device, stream);
  }

  /// Starts bringing what is stale to `device`.
  void copyHostToDevice(int device = 0) const {
    detail::copyHostToDevice(*storage_, range(), device);
  }
  /// Blocks until the host is current and no upload still reads it.
  void copyDeviceToHost() const { detail::copyDeviceToHost(*storage_, range()); }
  /// Whether the host can read everything without a transfer.
  [[nodiscard]] bool hostValid() const { return detail::hostValid(*storage_, range()); }
  /// Whether `device` holds values that the host lacks.
  [[nodiscard]] bool deviceChanged(int device = 0) const {
    return detail::deviceChanged(*storage_, range(), device);
  }
  /// Saves what only `device` has, waits for that, and frees its copy. It leaves memory of the
  /// user's own alone.
  void releaseDevice(int device = 0) const { detail::releaseDevice(*storage_, range(), device); }
  /// Declares a write through a kept host pointer, made when no upload was reading it: after
  /// `copyDeviceToHost()`. Throws `AccessConflict` unless the host was current over the whole
  /// range.
  void markHostChanged()
    requires(!std::is_const_v<T>)
  {
    detail::markHostChanged(*storage_, range());
  }
  /// Declares a write, queued on `stream`, through a kept device pointer. Throws `AccessConflict`
  /// unless that device was current over the whole range, and its memory has not moved.
  void markDeviceChanged(int device = 0, StreamRef stream = {})
    requires(!std::is_const_v<T>)
  {
    detail::markDeviceChanged(*storage_, range(), device, stream);
  }

 protected:
  Coherent(std::shared_ptr<Storage> storage, const Extent& extent) noexcept
      : storage_(std::move(storage)), extent_(extent) {}
  Coherent(const Coherent&) = default;
  Coherent& operator=(const Coherent&) = default;
  ~Coherent() = default;

  [[nodiscard]] Range range() const { return extent_.rangeIn(*storage_); }

  std::shared_ptr<Storage> storage_;  // never null
  [[no_unique_address]] Extent extent_;

 private:
  friend struct Internals;

  template <Element U>
  [[nodiscard]] HostView<U> onHost(Access access) const {
    return {storage_, detail::openHostView(*storage_, range(), access), size()};
  }

  template <Element U>
  [[nodiscard]] DeviceView<U> onDevice(Access access, int device, StreamRef stream) const {
    return {storage_, detail::openDeviceView(*storage_, range(), access, device, stream), size()};
  }
};

/// How the library's other parts reach a container's storage.
struct Internals {
  template <Element T, class Extent>
  static const std::shared_ptr<Storage>& storage(const Coherent<T, Extent>& container) {
    return container.storage_;
  }

  template <Element T, class Extent>
  static Range range(const Coherent<T, Extent>& container) {
    return container.range();
  }

  /// The container of a grid's elements. Unlike `grid.flat()`, it makes no new handle.
  template <class Grid>
    requires requires { Grid::rank; }
  static const auto& flat(const Grid& grid) {
    return grid.elements();
  }
};

}  // namespace mirrored::detail
