#pragma once

#include <string>

namespace mirrored::detail {

class Tracer;

inline constexpr const char* kElementAccess = "element access";

/// Says, for the length of a scope, which of the user's calls this thread's work is for. The
/// outermost scope counts. With no tracer it does nothing.
class Cause {
 public:
  /// The type of `eviction`.
  struct Eviction {};
  /// Marks work as making room for the call.
  static constexpr Eviction eviction{};

  Cause(const Tracer* tracer, const char* call) {
    if (tracer != nullptr && call_ == nullptr) [[unlikely]]
      *(owned_ = &call_) = call;
  }
  Cause(const Tracer* tracer, Eviction /*eviction*/) {
    if (tracer != nullptr) *(owned_ = &prefix_) = "eviction for ";
  }
  Cause(const Cause&) = delete;
  Cause& operator=(const Cause&) = delete;
  ~Cause() {
    if (owned_ != nullptr) *owned_ = nullptr;
  }

  static std::string current() {
    return std::string(prefix_ == nullptr ? "" : prefix_) +
           (call_ == nullptr ? "the library" : call_);
  }

 private:
  static inline thread_local const char* call_ = nullptr;
  static inline thread_local const char* prefix_ = nullptr;

  const char** owned_ = nullptr;
};

}  // namespace mirrored::detail
