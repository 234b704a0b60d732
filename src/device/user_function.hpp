#pragma once

#include "device/thread_scope.hpp"

namespace mirrored::detail {

/// Marks, for the length of a scope, that this thread copies or runs a skeleton's function on
/// behalf of a device. The context's lock may be held then, so the function must not ask for it.
/// `parallelFor` passes the mark on to its threads.
class UserFunction {
 public:
  /// `owner` is the context's `Runtime`.
  explicit UserFunction(const void* owner) { owner_ = owner; }
  UserFunction(const UserFunction&) = delete;
  UserFunction& operator=(const UserFunction&) = delete;
  ~UserFunction() { owner_ = outer_; }

  /// The owner of this thread's innermost mark, or null.
  static const void* owner() { return owner_; }

 private:
  static inline thread_local const void* owner_ = nullptr;
  const void* const outer_ = owner_;
};

/// While one lives, this thread's `parallelFor` loops stay on this thread.
using OneThread = ThreadScope<struct OneThreadTag>;

}  // namespace mirrored::detail
