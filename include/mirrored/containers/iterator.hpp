#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

namespace mirrored::detail {

/// A host pointer as a class, so that `++v.begin()` compiles and `v.erase(0)` does not.
template <class T>
  requires std::is_object_v<T>
class Iterator {
 public:
  using iterator_concept = std::contiguous_iterator_tag;
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using element_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  Iterator() = default;
  explicit Iterator(T* element) : element_(element) {}
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  Iterator(Iterator<U> other) : element_(other.operator->()) {}

  T& operator*() const { return *element_; }
  T* operator->() const { return element_; }
  T& operator[](difference_type offset) const { return element_[offset]; }

  Iterator& operator+=(difference_type offset) {
    element_ += offset;
    return *this;
  }
  Iterator& operator-=(difference_type offset) { return *this += -offset; }
  Iterator& operator++() { return *this += 1; }
  Iterator& operator--() { return *this -= 1; }
  Iterator operator++(int) { return Iterator(element_++); }
  Iterator operator--(int) { return Iterator(element_--); }

  friend Iterator operator+(Iterator it, difference_type offset) { return it += offset; }
  friend Iterator operator+(difference_type offset, Iterator it) { return it += offset; }
  friend Iterator operator-(Iterator it, difference_type offset) { return it -= offset; }
  friend difference_type operator-(Iterator a, Iterator b) { return a.element_ - b.element_; }
  friend bool operator==(Iterator a, Iterator b) { return a.element_ == b.element_; }
  friend std::strong_ordering operator<=>(Iterator a, Iterator b) {
    return a.element_ <=> b.element_;
  }

 private:
  T* element_ = nullptr;
};

}  // namespace mirrored::detail
