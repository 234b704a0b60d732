#pragma once

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "mirrored/containers/slice.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "mirrored/runtime/shifting.hpp"

namespace mirrored {

/// The type of `uninitialized`.
struct Uninitialized {};

/// Asks for elements whose values do not matter yet. They cost nothing until they are used.
inline constexpr Uninitialized uninitialized{};

namespace detail {

template <class R, class T>
concept RangeOf = requires(R& range) {
  { *std::ranges::begin(range) } -> std::convertible_to<T>;
  std::ranges::end(range);
};

/// Also accepts the iterators that only meet the requirements of C++17.
template <class It>
concept InputIterator = std::input_iterator<It> ||
                        std::derived_from<typename std::iterator_traits<It>::iterator_category,
                                          std::input_iterator_tag>;

// Compilers warn about a read of padding that they can see.
template <Element T>
bool isAllZeroBytes(const T& value) {
  if constexpr (Number<T> && sizeof(T) <= sizeof(std::uint64_t)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits == 0;
  } else {
    return areZeros(std::addressof(value), sizeof(T));
  }
}

}  // namespace detail

/// An array like `std::vector`, with a copy on the host and on each device of its context. It
/// tracks which ranges are current where, and transfers only what is stale.
///
/// Growing throws `std::length_error` or `OutOfMemory`; a change that moves or drops elements
/// under an open view throws `AccessConflict`. The contents are then what they were.
template <class T>
class MirroredVector : public detail::Sequence<T, detail::WholeExtent> {
  static_assert(!std::is_const_v<T>, "mirrored: use a const vector, not a vector of const");
  using Base = detail::Sequence<T, detail::WholeExtent>;
  using Base::storage_;

 public:
  using typename Base::const_iterator;
  using typename Base::iterator;
  using typename Base::reference;
  using typename Base::size_type;

  /// No elements, in the global context.
  MirroredVector() : MirroredVector(Context::global()) {}
  /// No elements.
  explicit MirroredVector(const Context& context) noexcept
      : Base(detail::Storage::placeholder(context), {}) {}
  /// `count` times `T{}`. Zeros take no memory until they are used, and are never transferred.
  explicit MirroredVector(size_type count, const Context& context = Context::global())
      : MirroredVector(count, T(), context) {}
  /// `count` times `value`.
  MirroredVector(size_type count, const T& value, const Context& context = Context::global())
      : MirroredVector(context) {
    assign(count, value);
  }
  /// `count` elements of unspecified value.
  template <std::same_as<Uninitialized> Tag>
  MirroredVector(size_type count, Tag /*uninitialized*/, const Context& context = Context::global())
      : MirroredVector(context) {
    detail::assignZeros(own(), count, "MirroredVector");
  }
  /// The elements from `first` to `last`.
  template <detail::InputIterator It>
  MirroredVector(It first, It last, const Context& context = Context::global())
      : MirroredVector(context) {
    append(std::move(first), std::move(last));
  }
  /// The listed elements.
  MirroredVector(std::initializer_list<T> values, const Context& context = Context::global())
      : MirroredVector(values.begin(), values.end(), context) {}
  /// The elements of a range, such as a `std::vector`.
  template <detail::RangeOf<T> R>
    requires(!std::derived_from<std::remove_cvref_t<R>, MirroredVector>)
  explicit MirroredVector(R&& range, const Context& context = Context::global())
      : MirroredVector(context) {
    append_range(std::forward<R>(range));
  }
  /// A copy with the same context and distribution, made within each memory: nothing is
  /// transferred.
  MirroredVector(const MirroredVector& other) : MirroredVector(other, other.context()) {
    if (!other.storage_->isPlaceholder()) distribute(other.distribution());
  }
  /// A copy in `context`. It passes through the host if that is another context.
  MirroredVector(const MirroredVector& other, const Context& context) : MirroredVector(context) {
    *this = other;
  }
  /// Takes the storage, with its slices, views, context and distribution; `other` is left empty.
  MirroredVector(MirroredVector&& other) noexcept : MirroredVector(other.context()) { swap(other); }
  /// Frees the memory once queued work, slices and views are done with it. Downloads nothing.
  ~MirroredVector() = default;

  /// Copies the values as the copy constructor does, but keeps the context and distribution.
  MirroredVector& operator=(const MirroredVector& other) {
    if (this != &other) other.empty() ? clear() : detail::assignCopy(own(), *other.storage_);
    return *this;
  }
  /// Takes the storage, as the move constructor does.
  MirroredVector& operator=(MirroredVector&& other) noexcept {
    MirroredVector(std::move(other)).swap(*this);
    return *this;
  }
  /// Replaces the contents.
  MirroredVector& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }

  /// Replaces the contents by `count` times `value`. Downloads nothing.
  void assign(size_type count, const T& value) {
    const T kept = detail::copyOf(value);
    if (count == 0 || detail::isAllZeroBytes(kept)) {
      detail::assignZeros(own(), count, "assign");
    } else {
      fill(detail::assignOnHost(own(), count, "assign"), count, kept);
    }
  }
  /// Replaces the contents by the elements from `first` to `last`. Downloads nothing.
  template <detail::InputIterator It>
  void assign(It first, It last) {
    if constexpr (std::contiguous_iterator<It> && std::same_as<std::iter_value_t<It>, T>) {
      const auto count = static_cast<size_type>(last - first);
      std::byte* const room = detail::assignOnHost(own(), count, "assign");
      if (count != 0) std::memmove(room, std::to_address(first), count * sizeof(T));
    } else {
      // Reading may throw, and must then leave the contents alone.
      const MirroredVector staged(std::move(first), std::move(last), this->context());
      assign(staged.begin(), staged.end());
    }
  }
  /// Replaces the contents by the listed elements. Downloads nothing.
  void assign(std::initializer_list<T> values) { assign(values.begin(), values.end()); }

  /// The most elements that a vector can have.
  [[nodiscard]] size_type max_size() const noexcept { return detail::kMaxBytes / sizeof(T); }
  /// How many elements fit before the host's copy must move.
  [[nodiscard]] size_type capacity() const noexcept { return storage_->capacity; }
  /// Makes room for `count` elements. Downloads nothing.
  void reserve(size_type count) { detail::reserveCapacity(own(), count); }
  /// Frees the spare room on the host and on devices. Downloads nothing.
  void shrink_to_fit() { detail::shrinkToFit(*storage_); }

  /// Drops all elements.
  void clear() { detail::setSize(*storage_, 0, "clear"); }
  /// Drops elements, or adds `T{}`. Downloads nothing.
  void resize(size_type count) { resize(count, T()); }
  /// Drops elements, or adds ones of unspecified value. Downloads nothing.
  template <std::same_as<Uninitialized> Tag>
  void resize(size_type count, Tag /*uninitialized*/) {
    detail::Storage& storage = *storage_;
    const size_type old = storage.size;
    if (old < count && count <= storage.zeroLimit) {
      std::memset(storage.host + old * sizeof(T), 0, (count - old) * sizeof(T));
      storage.size = count;
    } else {
      detail::setSize(own(), count, "resize");
    }
  }
  /// Drops elements, or adds copies of `value`. Downloads nothing.
  void resize(size_type count, const T& value) {
    if (count <= this->size() || detail::isAllZeroBytes(value)) {
      resize(count, uninitialized);
    } else {
      appendCopies(count - this->size(), value, "resize");
    }
  }

  /// Appends an element on the host. Downloads nothing.
  void push_back(const T& value) { push_back(T(value)); }
  /// The same, also for a type that can only be moved.
  void push_back(T&& value) {
    detail::Storage& storage = *storage_;
    const size_type count = storage.size;
    if (count < storage.appendLimit) [[likely]] {
      std::construct_at(typed(storage.host) + count, std::move(value));
      storage.size = count + 1;
    } else {
      appendCopies(1, value, "push_back");
    }
  }
  /// Appends `T(arguments...)` and returns `back()`, which for a class type acquires everything.
  template <class... Arguments>
    requires std::constructible_from<T, Arguments...>
  reference emplace_back(Arguments&&... arguments) {
    push_back(T(std::forward<Arguments>(arguments)...));
    return this->back();
  }
  /// Appends the elements of a range on the host. Downloads nothing of this vector.
  template <detail::RangeOf<T> R>
  void append_range(R&& range) {
    // The non-const iterators of a mirrored source would mark it changed.
    std::conditional_t<detail::RangeOf<const std::remove_reference_t<R>, T>,
                       const std::remove_reference_t<R>, std::remove_reference_t<R>>& source =
        range;
    append(std::ranges::begin(source), std::ranges::end(source));
  }
  /// Drops the last element. Downloads nothing. Throws `std::out_of_range` if there is none.
  void pop_back() {
    detail::Storage& storage = *storage_;
    const size_type count = storage.size;
    if (count > storage.dropLimit) [[likely]] {
      storage.size = count - 1;
    } else {
      detail::checkIndex("pop_back", 0, count);
      detail::setSize(storage, count - 1, "pop_back");
    }
  }

  /// Inserts the elements of a range before `index`. The later elements move within each memory
  /// that has them, so nothing is downloaded. For kept pointers it counts as a device's write.
  /// Throws `std::out_of_range` if `index` is beyond the size.
  template <detail::RangeOf<T> R>
  void insertAt(size_type index, R&& range) {
    detail::checkRange("insertAt", index, 0, this->size());
    MirroredVector staged(this->context());  // the range may be a part of this vector, or throw
    staged.append_range(std::forward<R>(range));
    insertValues(index, std::as_const(staged).data(), staged.size());
  }
  /// The same for the listed elements.
  void insertAt(size_type index, std::initializer_list<T> values) {
    insertValues(index, values.begin(), values.size());
  }
  /// The same for one element.
  void insertAt(size_type index, const T& value) {
    const T kept = detail::copyOf(value);
    insertValues(index, std::addressof(kept), 1);
  }
  /// The same for `count` times `value`.
  void insertAt(size_type index, size_type count, const T& value) {
    detail::checkRange("insertAt", index, 0, this->size());
    MirroredVector staged(this->context());
    staged.appendCopies(count, value, "insertAt");
    insertValues(index, std::as_const(staged).data(), count);
  }
  /// Removes `count` elements from `first`, and moves the later ones as `insertAt` does. Throws
  /// `std::out_of_range` unless there are that many.
  void eraseAt(size_type first, size_type count = 1) {
    detail::checkRange("eraseAt", first, count, this->size());
    if (count != 0) detail::eraseElements(*storage_, {first, first + count});
  }

  /// Inserts `value` before `position`. All that take an iterator acquire as `data()` does.
  iterator insert(const_iterator position, const T& value) { return insert(position, 1, value); }
  /// The same, also for a type that can only be moved.
  iterator insert(const_iterator position, T&& value) { return insert(position, 1, value); }
  /// Inserts `count` times `value` before `position`.
  iterator insert(const_iterator position, size_type count, const T& value) {
    return insertOnHost(position, [&] { appendCopies(count, value, "insert"); });
  }
  /// Inserts the elements from `first` to `last` before `position`.
  template <detail::InputIterator It>
  iterator insert(const_iterator position, It first, It last) {
    return insertOnHost(position, [&] { append(std::move(first), std::move(last)); });
  }
  /// Inserts the listed elements before `position`.
  iterator insert(const_iterator position, std::initializer_list<T> values) {
    return insert(position, values.begin(), values.end());
  }
  /// Inserts `T(arguments...)` before `position`.
  template <class... Arguments>
    requires std::constructible_from<T, Arguments...>
  iterator emplace(const_iterator position, Arguments&&... arguments) {
    return insert(position, T(std::forward<Arguments>(arguments)...));
  }
  /// Removes the element at `position`.
  iterator erase(const_iterator position) { return erase(position, position + 1); }
  /// Removes the elements from `first` to `last`.
  iterator erase(const_iterator first, const_iterator last) {
    const size_type index = indexOf(first);
    const auto count = static_cast<size_type>(last - first);
    detail::checkRange("erase", index, count, this->size());
    static_cast<void>(this->data());
    detail::shiftDownOnHost(*storage_, {index, index + count});
    detail::setSize(*storage_, this->size() - count, "erase");
    return iterator(this->data() + index);
  }

  /// Exchanges the storage, with its slices, views, context and distribution.
  void swap(MirroredVector& other) noexcept { storage_.swap(other.storage_); }
  /// The same.
  friend void swap(MirroredVector& a, MirroredVector& b) noexcept { a.swap(b); }

  /// Says where later work runs. Moves nothing yet. Throws `std::invalid_argument` if the
  /// distribution does not suit the context's devices.
  void distribute(const Distribution& distribution) { own().distribute(distribution); }

  /// Gives it a name for traces, which may be any text. The name follows the storage through move
  /// and swap, and is not copied.
  void setName(std::string name) { own().setName(std::move(name)); }

  /// Compares the elements on the host.
  friend bool operator==(const MirroredVector& a, const MirroredVector& b) {
    return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin());
  }
  /// Compares the elements on the host, in lexicographic order.
  friend auto operator<=>(const MirroredVector& a, const MirroredVector& b)
    requires requires(const T& x) { x < x; }
  {
    return std::lexicographical_compare_three_way(
        a.begin(), a.end(), b.begin(), b.end(), [](const T& x, const T& y) {
          if constexpr (std::three_way_comparable<T>) {
            return x <=> y;
          } else {
            return std::weak_ordering(static_cast<int>(y < x) <=> static_cast<int>(x < y));
          }
        });
  }

 protected:
  /// The storage, made first if the vector has none of its own yet.
  detail::Storage& own() {
    if (capacity() == 0 && storage_->isPlaceholder())
      storage_ = detail::Storage::create(this->context(), sizeof(T));
    return *storage_;
  }

 private:
  static T* typed(std::byte* bytes) { return reinterpret_cast<T*>(bytes); }

  [[nodiscard]] size_type indexOf(const_iterator position) const {
    return static_cast<size_type>(std::to_address(position) - typed(storage_->host));
  }

  static void fill(std::byte* room, size_type count, const T& value) {
    for (size_type k = 0; k < count; ++k) std::construct_at(typed(room) + k, detail::copyOf(value));
  }

  void appendCopies(size_type count, const T& value, const char* operation) {
    if (count == 0) return;
    const T kept = detail::copyOf(value);
    fill(detail::appendOnHost(own(), count, operation).data, count, kept);
  }

  template <class It, class End>
  void append(It first, End last) {
    const size_type oldSize = this->size();
    try {
      if constexpr (std::forward_iterator<It>) {
        const auto count = static_cast<size_type>(std::ranges::distance(first, last));
        if (count == 0) return;
        const detail::Appended room = detail::appendOnHost(own(), count, "append");
        const detail::OpenWrite writing(*storage_, {oldSize, oldSize + count}, "append");
        std::uninitialized_copy_n(first, count, typed(room.data));
      } else {
        for (; first != last; ++first) push_back(static_cast<T>(*first));
      }
    } catch (...) {
      detail::setSize(*storage_, oldSize, "append");
      throw;
    }
  }

  void insertValues(size_type index, const T* values, size_type count) {
    detail::checkRange("insertAt", index, 0, this->size());
    if (count != 0) detail::insertElements(own(), index, values, count);
  }

  template <std::invocable Append>
  iterator insertOnHost(const_iterator position, Append appendNew) {
    const size_type index = indexOf(position);
    const size_type oldSize = this->size();
    detail::checkRange("insert", index, 0, oldSize);
    static_cast<void>(this->data());  // what can fail comes before the first change
    appendNew();
    T* const elements = this->data();
    detail::rotateOnHost(*storage_, index, oldSize);
    return iterator(elements + index);
  }
};

/// Deduces the element type from iterators.
template <detail::InputIterator It>
MirroredVector(It, It) -> MirroredVector<std::iter_value_t<It>>;
/// Deduces the element type from iterators.
template <detail::InputIterator It>
MirroredVector(It, It, Context) -> MirroredVector<std::iter_value_t<It>>;

/// Removes the elements that pass `test`, and returns how many there were.
template <detail::Element T, std::predicate<const T&> Test>
std::size_t erase_if(MirroredVector<T>& vector, Test test) {
  const std::size_t before = vector.size();
  const detail::OpenWrite writing(*detail::Internals::storage(vector), {0, before}, "erase_if");
  vector.erase(std::remove_if(vector.begin(), vector.end(), test), vector.end());
  return before - vector.size();
}

/// Removes the elements that equal `value`, and returns how many there were.
template <detail::Element T, class U>
  requires requires(const T& element, const U& value) { element == value; }
std::size_t erase(MirroredVector<T>& vector, const U& value) {
  return erase_if(vector, [&](const T& element) { return element == value; });
}

}  // namespace mirrored
