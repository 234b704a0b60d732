#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

namespace mirrored::detail {

/// A vector whose first `Room` elements lie in the object itself, so that the lists of an ordinary
/// call allocate nothing. Unused room is not initialised. Moving it moves the elements.
template <class T, std::size_t Room>
  requires(Room > 0)
class ShortList {
 public:
  using value_type = T;

  // With `= default`, value initialisation would fill the room with zeros.
  ShortList() noexcept {}  // NOLINT(modernize-use-equals-default)
  ShortList(const T* first, const T* last) : ShortList() { append(first, last); }
  ShortList(std::initializer_list<T> values) : ShortList(values.begin(), values.end()) {}
  ShortList(const ShortList& other) : ShortList(other.begin(), other.end()) {}
  ShortList(ShortList&& other) noexcept { takeFrom(other); }
  ShortList& operator=(const ShortList& other) {
    if (this == &other) return *this;
    clear();
    append(other.begin(), other.end());
    return *this;
  }
  ShortList& operator=(ShortList&& other) noexcept {
    if (this == &other) return *this;
    release();
    takeFrom(other);
    return *this;
  }
  ~ShortList() { release(); }

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] T* data() { return begin_; }
  [[nodiscard]] const T* data() const { return begin_; }
  [[nodiscard]] T* begin() { return begin_; }
  [[nodiscard]] const T* begin() const { return begin_; }
  [[nodiscard]] T* end() { return end_; }
  [[nodiscard]] const T* end() const { return end_; }
  T& operator[](std::size_t k) { return begin_[k]; }
  const T& operator[](std::size_t k) const { return begin_[k]; }
  [[nodiscard]] const T& front() const { return *begin_; }
  [[nodiscard]] const T& back() const { return end_[-1]; }

  /// The arguments must not refer to its own elements, here or in `push_back`.
  template <class... Arguments>
    requires std::constructible_from<T, Arguments...>
  T& emplace_back(Arguments&&... arguments) {
    if (end_ == limit_) [[unlikely]]
      grow();
    T* const added = ::new (static_cast<void*>(end_)) T(std::forward<Arguments>(arguments)...);
    end_ = added + 1;
    return *added;
  }
  void push_back(T value) { emplace_back(std::move(value)); }
  void clear() { truncate(begin_); }
  /// Drops the elements that pass `test`.
  template <std::predicate<const T&> Test>
  void eraseIf(Test test) {
    truncate(std::remove_if(begin_, end_, test));
  }

  friend bool operator==(const ShortList& a, const ShortList& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  T* room() { return reinterpret_cast<T*>(room_); }

  void append(const T* first, const T* last) {
    for (; first != last; ++first) emplace_back(*first);
  }
  void truncate(T* end) { std::destroy(end, std::exchange(end_, end)); }

  /// Leaves the pointers dangling.
  void release() {
    std::destroy(begin_, end_);
    if (begin_ != room()) [[unlikely]]
      std::allocator<T>().deallocate(begin_, static_cast<std::size_t>(limit_ - begin_));
  }

  [[gnu::noinline]] void grow() {
    static_assert(std::is_nothrow_move_constructible_v<T>);
    const std::size_t capacity = 2 * size();
    T* const first = std::allocator<T>().allocate(capacity);
    T* const last = std::uninitialized_move(begin_, end_, first);
    release();
    begin_ = first;
    end_ = last;
    limit_ = first + capacity;
  }

  /// For a list that owns nothing.
  void takeFrom(ShortList& other) {
    if (other.begin_ == other.room()) {
      begin_ = room();
      end_ = std::uninitialized_move(other.begin_, other.end_, begin_);
      limit_ = begin_ + Room;
      other.clear();
    } else {
      begin_ = std::exchange(other.begin_, other.room());
      end_ = std::exchange(other.end_, other.room());
      limit_ = std::exchange(other.limit_, other.room() + Room);
    }
  }

  T* begin_ = room();
  T* end_ = begin_;
  T* limit_ = begin_ + Room;
  alignas(T) std::byte room_[Room * sizeof(T)];
};

}  // namespace mirrored::detail
