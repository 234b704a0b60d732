#pragma once

#include "mirrored/containers/coherent.hpp"
#include "mirrored/containers/element_proxy.hpp"
#include "mirrored/containers/iterator.hpp"
#include "mirrored/runtime/open_write.hpp"

namespace mirrored {

template <class T>
class Slice;

namespace detail {

template <Element T>
struct References {
  using Mutable = T&;
  using Const = const T&;
};

template <Element T>
  requires Number<T>
struct References<T> {
  using Mutable = ElementProxy<std::remove_const_t<T>>;
  using Const = std::remove_const_t<T>;
};

/// The element access that vectors and slices share. Any of it may block for a download.
///
/// A pointer, reference or iterator may be read until a device next writes the vector, and
/// written until a device next uses it.
template <class T, class Extent>
class Sequence : public Coherent<T, Extent> {
  static constexpr bool kMutable = !std::is_const_v<T>;

 public:
  using typename Coherent<T, Extent>::value_type;
  using typename Coherent<T, Extent>::size_type;
  using difference_type = std::ptrdiff_t;  ///< As in `std::vector`.
  /// A value for arithmetic types, else `const T&`.
  using const_reference = typename References<T>::Const;
  /// An `ElementProxy` for arithmetic types, else `T&`.
  using reference = std::conditional_t<kMutable, typename References<T>::Mutable, const_reference>;
  using pointer = T*;                                                    ///< As in `std::vector`.
  using const_pointer = const T*;                                        ///< As in `std::vector`.
  using iterator = Iterator<T>;                                          ///< A contiguous iterator.
  using const_iterator = Iterator<const T>;                              ///< A contiguous iterator.
  using reverse_iterator = std::reverse_iterator<iterator>;              ///< As in `std::vector`.
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;  ///< As in `std::vector`.

  /// An element. A number brings only its block; a class type acquires as `data()` does.
  const_reference operator[](size_type index) const {
    const size_type place = locate(index);
    if constexpr (Number<T>) {
      return loadNumber<value_type>(*this->storage_, place);
    } else {
      return data()[index];
    }
  }
  /// An element. A number brings only its block, and marks it only when assigned; a class type
  /// acquires as `data()` does.
  reference operator[](size_type index)
    requires kMutable
  {
    const size_type place = locate(index);
    if constexpr (Number<T>) {
      return {*this->storage_, this->range(), place};
    } else {
      return data()[index];
    }
  }
  /// As `[]`, but throws `std::out_of_range`.
  [[nodiscard]] const_reference at(size_type index) const { return (*this)[checked("at", index)]; }
  /// As `[]`, but throws `std::out_of_range`.
  reference at(size_type index) { return (*this)[checked("at", index)]; }
  /// The first element, as `at` gives it.
  [[nodiscard]] const_reference front() const { return (*this)[checked("front", 0)]; }
  /// The first element, as `at` gives it.
  reference front() { return (*this)[checked("front", 0)]; }
  /// The last element, as `at` gives it.
  [[nodiscard]] const_reference back() const { return (*this)[last()]; }
  /// The last element, as `at` gives it.
  reference back() { return (*this)[last()]; }

  /// A copy of an element of any type. Brings only its block. Throws `std::out_of_range`.
  [[nodiscard]] value_type get(size_type index) const {
    return copyOf<value_type>(ready<Access::read>("get", index));
  }
  /// A real reference to one element of any type, which reaches no other and lasts as a kept
  /// pointer does. Brings and marks only its block. Throws `std::out_of_range`.
  [[nodiscard]] T& ref(size_type index)
    requires kMutable
  {
    noteReference(*this->storage_);
    return ready<Access::readWrite>("ref", index);
  }
  /// The same, read-only. Marks nothing.
  [[nodiscard]] const T& ref(size_type index) const { return ready<Access::read>("ref", index); }
  /// Overwrites an element. Downloads nothing, unless thousands of such writes lie close together
  /// without adjoining. Throws `std::out_of_range`.
  void set(size_type index, const value_type& value)
    requires kMutable
  {
    storeElement(*this->storage_, locate(checked("set", index)), copyOf(value));
  }
  /// Calls `change(T&)` on an element. Brings and marks only its block. Throws `std::out_of_range`.
  /// A call within `change` that would take the element to a device throws `AccessConflict`.
  template <std::invocable<T&> Change>
    requires kMutable
  void update(size_type index, Change&& change) {
    T& element = ready<Access::readWrite>("update", index);
    const size_type place = locate(index);
    const OpenWrite writing(*this->storage_, {place, place + 1}, "update");
    std::forward<Change>(change)(element);
  }

  /// The host's copy. Downloads everything that is stale, and marks nothing.
  [[nodiscard]] const T* data() const { return pointerToAll<const T>(); }
  /// The host's copy. Downloads everything that is stale, and marks everything changed; up to
  /// 1 MiB, only what really changes is uploaded again.
  [[nodiscard]] T* data() { return pointerToAll<T>(); }

  /// @name Iterators
  /// Each acquires as the `data()` of the same constness does.
  /// @{
  [[nodiscard]] iterator begin() { return iterator(data()); }
  [[nodiscard]] iterator end() { return iterator(data() + this->size()); }
  [[nodiscard]] const_iterator begin() const { return const_iterator(data()); }
  [[nodiscard]] const_iterator end() const { return const_iterator(data() + this->size()); }
  [[nodiscard]] const_iterator cbegin() const { return begin(); }
  [[nodiscard]] const_iterator cend() const { return end(); }
  [[nodiscard]] reverse_iterator rbegin() { return reverse_iterator(end()); }
  [[nodiscard]] reverse_iterator rend() { return reverse_iterator(begin()); }
  [[nodiscard]] const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
  [[nodiscard]] const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
  [[nodiscard]] const_reverse_iterator crbegin() const { return rbegin(); }
  [[nodiscard]] const_reverse_iterator crend() const { return rend(); }
  /// @}

  /// A handle on `count` elements from `first`. Transfers nothing. Throws `std::out_of_range`.
  [[nodiscard]] Slice<T> slice(size_type first, size_type count) {
    return {this->storage_, subrange(first, count)};
  }
  /// The same, read-only.
  [[nodiscard]] Slice<const T> slice(size_type first, size_type count) const {
    return {this->storage_, subrange(first, count)};
  }

 protected:
  using Coherent<T, Extent>::Coherent;

 private:
  [[nodiscard]] size_type locate(size_type index) const {
    return this->extent_.locate(*this->storage_, index);
  }

  size_type checked(const char* operation, size_type index) const {
    checkIndex(operation, index, this->size());
    return index;
  }

  [[nodiscard]] size_type last() const { return checked("back", 0) + this->size() - 1; }

  template <Access Wanted>
  T& ready(const char* operation, size_type index) const {
    return *readyElement<T, Wanted>(*this->storage_, locate(checked(operation, index)));
  }

  template <Element U>
  [[nodiscard]] U* pointerToAll() const {
    return grantedPointer<U>(*this->storage_, this->range(),
                             this->extent_.grantsIn(*this->storage_));
  }

  [[nodiscard]] Range subrange(size_type first, size_type count) const {
    checkRange("slice", first, count, this->size());
    const size_type begin = this->range().begin + first;
    return {begin, begin + count};
  }
};

}  // namespace detail

/// A light handle on part of a vector, usable wherever a vector is; `Slice<const T>` only reads.
/// It shares the vector's storage, and throws `std::out_of_range` once that is too short for it.
template <class T>
class Slice : public detail::Sequence<T, detail::PartExtent> {
  static_assert(detail::Element<T>);

 public:
  /// For the library's own use.
  Slice(std::shared_ptr<detail::Storage> storage, detail::Range range)
      : detail::Sequence<T, detail::PartExtent>(std::move(storage), {range, {}}) {}

  /// Another handle on the same elements.
  Slice(const Slice&) = default;
  /// Makes a named handle refer to other elements. It copies no values: `map` does that.
  Slice& operator=(const Slice&) & = default;

  /// All of a vector or slice.
  template <class Extent>
  Slice(detail::Sequence<std::remove_const_t<T>, Extent>& other)
      : Slice(detail::Internals::storage(other), detail::Internals::range(other)) {}
  /// All of a vector or slice, read-only.
  template <class U, class Extent>
    requires std::same_as<const U, T>
  Slice(const detail::Sequence<U, Extent>& other)
      : Slice(detail::Internals::storage(other), detail::Internals::range(other)) {}
};

}  // namespace mirrored
