#pragma once

#include <concepts>
#include <iosfwd>

#include "mirrored/containers/fast_paths.hpp"

namespace mirrored {

namespace detail {

template <class T>
concept Number = std::is_arithmetic_v<T>;

}  // namespace detail

/// What the non-const `v[i]` of an arithmetic type gives. It holds the value that it read, and
/// marks a change only when assigned. A named copy is just that value: it cannot be assigned.
template <detail::Number T>
class ElementProxy {
 public:
  /// For the library's own use. `owner` is what the element's address must reach.
  ElementProxy(detail::Storage& storage, detail::Range owner, std::size_t index)
      : storage_(&storage),
        owner_(owner),
        index_(index),
        value_(detail::loadNumber<T>(storage, index)) {}
  /// Keeps the value.
  ElementProxy(const ElementProxy&) = default;

  /// The value.
  operator T() const& { return value_; }
  /// The value.
  operator T() const&& { return value_; }
  /// The element itself. Acquires as `data()` does.
  template <std::same_as<T> U>
  operator U&() const&& {
    return *address();
  }
  /// The element's address. Acquires as `data()` does.
  T* operator&() && { return address(); }
  /// A named copy has no element to point to.
  void operator&() const& = delete;

  // NOLINTBEGIN(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)
  /// Writes the element.
  ElementProxy operator=(T value) && { return store(value); }
  /// Writes the element.
  ElementProxy operator=(const ElementProxy& other) && { return store(other.value_); }
  // NOLINTEND(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)

// A literal operand is a variable in here, and would be warned about where on a `T&` it is not.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#define MIRRORED_DETAIL_COMPOUND(op)               \
  /** Writes the element, as on a `T&`. */         \
  template <class U>                               \
    requires requires(T t, const U& u) { t op u; } \
  ElementProxy operator op(const U& operand) && {  \
    value_ op operand;                             \
    return store(value_);                          \
  }
  MIRRORED_DETAIL_COMPOUND(+=)
  MIRRORED_DETAIL_COMPOUND(-=)
  MIRRORED_DETAIL_COMPOUND(*=)
  MIRRORED_DETAIL_COMPOUND(/=)
  MIRRORED_DETAIL_COMPOUND(%=)
  MIRRORED_DETAIL_COMPOUND(&=)
  MIRRORED_DETAIL_COMPOUND(|=)
  MIRRORED_DETAIL_COMPOUND(^=)
  MIRRORED_DETAIL_COMPOUND(<<=)
  MIRRORED_DETAIL_COMPOUND(>>=)
#undef MIRRORED_DETAIL_COMPOUND
#pragma GCC diagnostic pop

  /// Adds one.
  ElementProxy operator++() && { return store(++value_); }
  /// Subtracts one.
  ElementProxy operator--() && { return store(--value_); }
  /// Adds one and gives the old value.
  T operator++(int) && { return storeKeeping(value_++); }
  /// Subtracts one and gives the old value.
  T operator--(int) && { return storeKeeping(value_--); }

  /// Exchanges two elements.
  // NOLINTBEGIN(performance-noexcept-swap): a write can meet an open view
  friend void swap(ElementProxy&& a, ElementProxy&& b) {
    detail::readyElement<T, detail::Access::readWrite>(*b.storage_, b.index_);
    const T first = a.value_;
    a.store(b.value_);
    b.store(first);
  }
  /// Exchanges an element and a variable.
  friend void swap(ElementProxy&& a, T& b) {
    const T first = a.value_;
    a.store(b);
    b = first;
  }
  /// Exchanges a variable and an element.
  friend void swap(T& a, ElementProxy&& b) { swap(std::move(b), a); }
  // NOLINTEND(performance-noexcept-swap)

  /// Prints the value.
  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                      const ElementProxy& element) {
    return out << element.value_;
  }
  /// Parses into the element.
  template <class Char, class Traits>
  friend std::basic_istream<Char, Traits>& operator>>(std::basic_istream<Char, Traits>& in,
                                                      ElementProxy&& element) {
    in >> element.value_;
    element.store(element.value_);
    return in;
  }

 private:
  // Makes `c ? v[i] : 0` an error, where it would truncate `v[i]`. Clang would ignore a deleted
  // one.
  template <detail::Number U>
    requires(!std::same_as<U, T>)
  ElementProxy(U);

  ElementProxy store(T value) {
    detail::storeElement(*storage_, index_, value);
    value_ = value;
    return *this;
  }

  T storeKeeping(T old) {
    store(value_);
    return old;
  }

  [[nodiscard]] T* address() const {
    detail::GrantCache once;
    const bool whole = owner_.size() == storage_->size;
    return detail::grantedPointer<T>(*storage_, owner_, whole ? storage_->grants : once) +
           (index_ - owner_.begin);
  }

  detail::Storage* storage_;
  detail::Range owner_;
  std::size_t index_;
  T value_;
};

namespace detail {

template <class T>
struct Unproxied {
  using Type = T;
};
template <Number T>
struct Unproxied<ElementProxy<T>> {
  using Type = T;
};

/// The type that an `init` or a constant stands for: `v[0]` is its value.
template <class T>
using Plain = typename Unproxied<T>::Type;

}  // namespace detail
}  // namespace mirrored
