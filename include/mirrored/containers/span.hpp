#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "mirrored/device/annotations.hpp"

namespace mirrored {

/// A pointer and a size, for host and device code. It converts to and from `std::span`.
template <class T>
  requires std::is_object_v<T>
class Span {
 public:
  /// The element type, without `const`.
  using value_type = std::remove_cv_t<T>;

  /// No elements.
  Span() = default;
  /// The `size` elements at `data`.
  MIRRORED_FN constexpr Span(T* data, std::size_t size) : data_(data), size_(size) {}
  /// The elements of `other`, read-only.
  template <class U>
    requires(std::same_as<const U, T> && !std::same_as<U, T>)
  MIRRORED_FN constexpr Span(Span<U> other) : Span(other.data(), other.size()) {}
  /// The elements of `other`.
  template <class U>
    requires std::is_convertible_v<std::span<U>, std::span<T>>
  constexpr Span(std::span<U> other) : Span(other.data(), other.size()) {}

  /// The first element's address.
  [[nodiscard]] MIRRORED_FN constexpr T* data() const { return data_; }
  /// The number of elements.
  [[nodiscard]] MIRRORED_FN constexpr std::size_t size() const { return size_; }
  /// Whether there are none.
  [[nodiscard]] MIRRORED_FN constexpr bool empty() const { return size_ == 0; }
  /// The start of the range.
  [[nodiscard]] MIRRORED_FN constexpr T* begin() const { return data_; }
  /// The end of the range.
  [[nodiscard]] MIRRORED_FN constexpr T* end() const { return data_ + size_; }
  /// An element, unchecked.
  MIRRORED_FN constexpr T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace mirrored

/// @cond
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<mirrored::Span<T>> = true;
/// @endcond
