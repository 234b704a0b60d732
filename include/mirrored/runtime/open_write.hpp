#pragma once

#include "mirrored/runtime/storage.hpp"

namespace mirrored::detail {

/// Marks, for the length of a scope, elements that this thread writes on the host while it calls
/// the user's code, as `update` does. If that code took them to a device, the writes that follow
/// would go unnoticed.
class OpenWrite {
 public:
  /// `operation` is the call that writes.
  OpenWrite(const Storage& storage, Range range, const char* operation)
      : storage_(storage), range_(range), operation_(operation) {
    innermost_ = this;
  }
  OpenWrite(const OpenWrite&) = delete;
  OpenWrite& operator=(const OpenWrite&) = delete;
  ~OpenWrite() { innermost_ = outer_; }

  /// Throws `AccessConflict` if this thread has one over any of `range`, which a device is to use.
  static void checkNone(const Storage& storage, Range range, const char* operation) {
    for (const OpenWrite* open = innermost_; open != nullptr; open = open->outer_) {
      if (&open->storage_ == &storage && open->range_.overlaps(range))
        open->throwConflict(range, operation);
    }
  }

 private:
  [[noreturn]] void throwConflict(Range range, const char* operation) const;

  static constinit thread_local const OpenWrite* innermost_;

  const Storage& storage_;
  const Range range_;
  const char* const operation_;
  const OpenWrite* const outer_ = innermost_;
};

}  // namespace mirrored::detail
