#pragma once

#include "mirrored/containers/concepts.hpp"
#include "mirrored/containers/span.hpp"
#include "mirrored/runtime/memory_manager.hpp"

namespace mirrored {

/// Where in a buffer the copy of a span starts. A bare number there could be a count or a stream.
struct Offset {
  /// That many elements from the start.
  explicit Offset(std::size_t elements) : elements(elements) {}

  std::size_t elements;  ///< From the buffer's start.
};

/// Uninitialised elements on one device, with no mirror: a typed `DeviceMemory`, which blocks, is
/// ordered and throws in the same way. Counts and offsets are in elements. Move-only.
template <class T>
class DeviceBuffer {
  static_assert(detail::Element<T> && !std::is_const_v<T>,
                "mirrored: the element type must be trivially copyable or opt in with "
                "mirrored::kCopiesAsBytes, and be not const and no C array");
  static_assert(alignof(T) <= 256, "mirrored: elements can be aligned to at most 256 bytes");

 public:
  /// The element type.
  using value_type = T;
  /// The type of sizes and offsets.
  using size_type = std::size_t;

  /// No elements, in the global context.
  DeviceBuffer() : memory_(0) {}
  /// Allocates exactly `count` elements. Throws `OutOfMemory`, or `std::length_error` if their
  /// bytes are no `std::size_t`.
  explicit DeviceBuffer(size_type count, const Context& context = Context::global(), int device = 0)
      : memory_(detail::checkedBytes("DeviceBuffer", count, sizeof(T)), context, device) {}
  /// Uploads `source` into a new buffer.
  explicit DeviceBuffer(std::span<const T> source, const Context& context = Context::global(),
                        int device = 0)
      : DeviceBuffer(source.data(), source.size(), context, device) {}
  /// Uploads `count` elements into a new buffer.
  DeviceBuffer(const T* source, size_type count, const Context& context = Context::global(),
               int device = 0)
      : DeviceBuffer(count, context, device) {
    copyFromHost(source, count);
  }
  /// A mirrored container would go through the host: copy from its `deviceRead()` view instead.
  template <class C>
    requires detail::Container<std::remove_cvref_t<C>>
  explicit DeviceBuffer(C&&, const Context& = Context::global(), int = 0) = delete;

  /// The number of elements.
  [[nodiscard]] size_type size() const noexcept { return memory_.size() / sizeof(T); }
  /// Whether there are none.
  [[nodiscard]] bool empty() const noexcept { return memory_.empty(); }
  /// The first element's address on the device; null if empty.
  [[nodiscard]] T* data() noexcept { return static_cast<T*>(memory_.data()); }
  /// The same, read-only.
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(memory_.data()); }
  /// The elements, for a kernel.
  [[nodiscard]] Span<T> span() noexcept { return {data(), size()}; }
  /// The same, read-only.
  [[nodiscard]] Span<const T> span() const noexcept { return {data(), size()}; }
  /// The bytes under the elements.
  [[nodiscard]] const DeviceMemory& memory() const noexcept { return memory_; }
  /// The context that it belongs to.
  [[nodiscard]] Context context() const noexcept { return memory_.context(); }
  /// Its device's number in that context.
  [[nodiscard]] int device() const noexcept { return memory_.device(); }

  /// What a trace calls it; empty unless it was given one.
  [[nodiscard]] std::string name() const { return memory_.name(); }
  /// Gives it a name, which may be any text. An empty buffer moves nothing, and keeps none.
  void setName(std::string name) { memory_.setName(std::move(name)); }

  /// Uploads all the elements. Throws `std::invalid_argument` if the sizes differ.
  void copyFromHost(std::span<const T> source, StreamRef stream = {}) {
    detail::checkSize("copyFromHost", "the source", source.size(), size());
    copyFromHost(source, Offset(0), stream);
  }
  /// Uploads `source` to `offset`.
  void copyFromHost(std::span<const T> source, Offset offset, StreamRef stream = {}) {
    copyFromHost(source.data(), source.size(), offset.elements, stream);
  }
  /// Uploads `count` elements to `offset`.
  void copyFromHost(const T* source, size_type count, size_type offset = 0, StreamRef stream = {}) {
    detail::checkRange("copyFromHost", offset, count, size());
    memory_.copyFromHost(source, count * sizeof(T), offset * sizeof(T), stream);
  }
  /// Name the side: copy from a mirrored container's `hostRead()` or `deviceRead()` view.
  template <class C, class... Rest>
    requires detail::Container<std::remove_cvref_t<C>>
  void copyFromHost(C&&, Rest...) = delete;

  /// Downloads all the elements. Throws `std::invalid_argument` if the sizes differ.
  void copyToHost(std::span<T> target, StreamRef stream = {}) const {
    detail::checkSize("copyToHost", "the target", target.size(), size());
    copyToHost(target, Offset(0), stream);
  }
  /// Fills `target` from `offset`.
  void copyToHost(std::span<T> target, Offset offset, StreamRef stream = {}) const {
    copyToHost(target.data(), target.size(), offset.elements, stream);
  }
  /// Downloads `count` elements from `offset`.
  void copyToHost(T* target, size_type count, size_type offset = 0, StreamRef stream = {}) const {
    detail::checkRange("copyToHost", offset, count, size());
    memory_.copyToHost(target, count * sizeof(T), offset * sizeof(T), stream);
  }

  /// Copies all of `source`. Throws `std::invalid_argument` if the sizes differ.
  void copyFromDevice(const DeviceBuffer& source, StreamRef stream = {}) {
    detail::checkSize("copyFromDevice", "the source", source.size(), size());
    memory_.copyFromDevice(source.memory_, stream);
  }
  /// Copies `count` elements from `sourceOffset` to `offset`.
  void copyFromDevice(const DeviceBuffer& source, size_type count, size_type offset,
                      size_type sourceOffset, StreamRef stream = {}) {
    detail::checkRange("copyFromDevice", offset, count, size());
    detail::checkRange("copyFromDevice", sourceOffset, count, source.size());
    memory_.copyFromDevice(source.memory_, count * sizeof(T), offset * sizeof(T),
                           sourceOffset * sizeof(T), stream);
  }
  /// Copies `count` elements from an address on the same device to `offset`.
  void copyFromDevice(const T* source, size_type count, size_type offset = 0,
                      StreamRef stream = {}) {
    detail::checkRange("copyFromDevice", offset, count, size());
    memory_.copyFromDevice(source, count * sizeof(T), offset * sizeof(T), stream);
  }
  /// Copies `count` elements from `offset` to an address on the same device.
  void copyToDevice(T* target, size_type count, size_type offset = 0, StreamRef stream = {}) const {
    detail::checkRange("copyToDevice", offset, count, size());
    memory_.copyToDevice(target, count * sizeof(T), offset * sizeof(T), stream);
  }

  /// Sets every byte to zero.
  void zeroMemory(StreamRef stream = {}) { memory_.memset(0, stream); }
  /// A copy on the same device.
  [[nodiscard]] DeviceBuffer clone(StreamRef stream = {}) const {
    DeviceBuffer copy(size(), context(), device());
    copy.copyFromDevice(*this, stream);
    return copy;
  }

 private:
  DeviceMemory memory_;
};

}  // namespace mirrored
