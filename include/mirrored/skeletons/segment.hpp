#pragma once

#include <iterator>

#include "mirrored/containers/span.hpp"
#include "mirrored/skeletons/move_only.hpp"

namespace mirrored {

namespace detail {

/// Refers to anything that gives a `T` for an index. Once the user's function has been inlined, the
/// compiler knows what that is, and makes no call.
template <std::move_constructible T>
struct AnyValues {
  const void* source;
  T (*read)(const void*, std::size_t);

  MIRRORED_FN T operator[](std::size_t i) const { return read(source, i); }
};

/// The same for a source of known type.
template <std::move_constructible T, class S>
struct ValuesOf {
  const S* source;

  MIRRORED_DETAIL_INLINE MIRRORED_FN T operator[](std::size_t i) const {
    return detail::convertTo<T>((*source)[i]);
  }
  [[nodiscard]] MIRRORED_FN AnyValues<T> erased() const { return {source, &read}; }

 private:
  MIRRORED_FN static T read(const void* erased, std::size_t i) {
    return detail::convertTo<T>((*static_cast<const S*>(erased))[i]);
  }
};

}  // namespace detail

/// Consecutive values of any input, which `segments` gives. Each is read or computed when it is
/// asked for. Name it as `SegmentView<T>`, to which every segment of `T` converts. It lasts for one
/// call of the function.
template <std::move_constructible T, class Values = detail::AnyValues<T>>
class SegmentView {
 public:
  /// The type of its values.
  using value_type = T;

  /// An input iterator over the values.
  class Iterator {
   public:
    using value_type = T;                    ///< As in the standard library.
    using difference_type = std::ptrdiff_t;  ///< As in the standard library.

    /// Refers to nothing.
    Iterator() = default;
    /// For the library's own use.
    MIRRORED_FN Iterator(Values values, std::size_t at) : values_(values), at_(at) {}

    /// The value.
    MIRRORED_FN T operator*() const { return values_[at_]; }
    /// Goes on to the next.
    MIRRORED_FN Iterator& operator++() {
      ++at_;
      return *this;
    }
    /// Goes on to the next, and returns what it was.
    MIRRORED_FN Iterator operator++(int) { return {values_, at_++}; }
    /// Whether two of one segment are at the same value.
    MIRRORED_FN bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    Values values_{};
    std::size_t at_ = 0;
  };

  /// For the library's own use.
  MIRRORED_FN SegmentView(Values values, std::size_t first, std::size_t size)
      : values_(values), first_(first), size_(size) {}
  /// The values of a segment of a particular input.
  template <class S>
  MIRRORED_FN SegmentView(const SegmentView<T, detail::ValuesOf<T, S>>& other)
    requires std::same_as<Values, detail::AnyValues<T>>
      : SegmentView(other.values_.erased(), other.first_, other.size_) {}
  /// The values of a span, which is what a segment of a container is.
  MIRRORED_FN SegmentView(Span<const T> span)
    requires std::same_as<Values, detail::AnyValues<T>>
      : SegmentView({span.data(), &readStored}, 0, span.size()) {}

  /// The number of values.
  [[nodiscard]] MIRRORED_FN std::size_t size() const { return size_; }
  /// Whether there are none.
  [[nodiscard]] MIRRORED_FN bool empty() const { return size_ == 0; }
  /// A value, unchecked.
  MIRRORED_DETAIL_INLINE MIRRORED_FN T operator[](std::size_t k) const {
    return values_[first_ + k];
  }
  /// The start of the range.
  [[nodiscard]] MIRRORED_FN Iterator begin() const { return {values_, first_}; }
  /// The end of the range.
  [[nodiscard]] MIRRORED_FN Iterator end() const { return {values_, first_ + size_}; }

 private:
  template <std::move_constructible, class>
  friend class SegmentView;

  MIRRORED_FN static T readStored(const void* data, std::size_t i) {
    return detail::copyOf(static_cast<const T*>(data)[i]);
  }

  Values values_;
  std::size_t first_;
  std::size_t size_;
};

}  // namespace mirrored
