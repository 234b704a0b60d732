#pragma once

#include <type_traits>

namespace mirrored::detail {

/// Marks the calling thread with `Tag` for the length of a scope.
template <class Tag>
  requires std::is_class_v<Tag>
class ThreadScope {
 public:
  ThreadScope() { ++depth_; }
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope() { --depth_; }

  static bool isOpen() { return depth_ != 0; }

 private:
  static inline thread_local int depth_ = 0;
};

}  // namespace mirrored::detail
