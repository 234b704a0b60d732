#pragma once

#include <string>

namespace mirrored::detail {

/// An NVTX range on this thread, for the length of a scope. A build without CUDA has none.
class ProfilerRange {
 public:
  explicit ProfilerRange(const std::string& text);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible): with CUDA it is not
};

}  // namespace mirrored::detail
