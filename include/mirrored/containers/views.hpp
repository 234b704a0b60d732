#pragma once

#include <span>
#include <utility>

#include "mirrored/containers/fast_paths.hpp"
#include "mirrored/runtime/views.hpp"

namespace mirrored {

namespace detail {

/// Keeps a view open, and its storage alive.
template <Element T>
class View {
 public:
  using value_type = std::remove_const_t<T>;

  View() = default;
  View(std::shared_ptr<Storage> storage, OpenedView opened, std::size_t size) noexcept
      : storage_(std::move(storage)),
        view_(opened.view),
        elements_(reinterpret_cast<T*>(opened.data), size) {}
  View(View&& other) noexcept { *this = std::move(other); }
  View& operator=(View&& other) noexcept {
    close();
    storage_ = std::move(other.storage_);
    view_ = other.view_;
    elements_ = std::exchange(other.elements_, {});
    return *this;
  }
  ~View() { close(); }

  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return elements_.size(); }
  /// Whether there are none.
  [[nodiscard]] bool empty() const noexcept { return elements_.empty(); }

  /// Closes the view before its scope ends, and leaves it empty. Does not block.
  void close() noexcept {
    if (storage_) closeView(*std::exchange(storage_, nullptr), view_);
    elements_ = {};
  }

 protected:
  [[nodiscard]] std::span<T> elements() const noexcept { return elements_; }

 private:
  std::shared_ptr<Storage> storage_;
  const OpenView* view_ = nullptr;
  std::span<T> elements_;
};

}  // namespace detail

/// Scoped access to elements in the host's memory, at pointer speed. Move-only. While it is open,
/// an access that conflicts with it throws `AccessConflict`.
template <detail::Element T>
class HostView : public detail::View<T> {
 public:
  using detail::View<T>::View;

  /// The elements.
  [[nodiscard]] std::span<T> span() const noexcept { return this->elements(); }
  /// The first element's address.
  [[nodiscard]] T* data() const noexcept { return span().data(); }
  /// The start of the range.
  [[nodiscard]] T* begin() const noexcept { return data(); }
  /// The end of the range.
  [[nodiscard]] T* end() const noexcept { return data() + this->size(); }
  /// An element, unchecked.
  T& operator[](std::size_t index) const noexcept { return data()[index]; }
};

/// Scoped access to elements in a device's memory, for work queued on the view's stream while it
/// is open. Move-only. A temporary gives no pointers, since it would close before they are used.
template <detail::Element T>
class DeviceView : public detail::View<T> {
 public:
  using detail::View<T>::View;

  /// The elements.
  [[nodiscard]] std::span<T> span() const& noexcept { return this->elements(); }
  /// The first element's address on the device.
  [[nodiscard]] T* data() const& noexcept { return span().data(); }
  /// The start of the range.
  [[nodiscard]] T* begin() const& noexcept { return data(); }
  /// The end of the range.
  [[nodiscard]] T* end() const& noexcept { return data() + this->size(); }

  void span() const&& = delete;   ///< Name the view first.
  void data() const&& = delete;   ///< Name the view first.
  void begin() const&& = delete;  ///< Name the view first.
  void end() const&& = delete;    ///< Name the view first.
};

}  // namespace mirrored
