#pragma once

#include <memory>

namespace mirrored::detail {

/// A member that most objects leave as it was made, and that until then takes only a pointer.
template <class T>
  requires std::is_class_v<T>
class Lazy {
 public:
  /// Whether `make` has been called.
  explicit operator bool() const { return value_ != nullptr; }

  /// The value, to read. Allocates nothing of its own.
  const T& operator*() const { return value_ ? *value_ : untouched(); }
  const T* operator->() const { return &**this; }
  /// The value, to change.
  T& make() { return *(value_ ? value_ : value_ = std::make_unique<T>()); }
  void reset() { value_.reset(); }

 private:
  // Never destroyed, since a global container may outlast any static object.
  static const T& untouched() {
    static const T& value = *new T();
    return value;
  }

  std::unique_ptr<T> value_;
};

}  // namespace mirrored::detail
