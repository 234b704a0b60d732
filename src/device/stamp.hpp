#pragma once

#include <atomic>
#include <chrono>
#include <optional>

namespace mirrored::detail {

using Clock = std::chrono::steady_clock;

/// When a stream got to some point. It may outlive the stream.
class Stamp {
 public:
  virtual ~Stamp() = default;
  /// Nothing until then. Never blocks.
  virtual std::optional<Clock::time_point> time() = 0;
};

/// The stamp of a stream that the host runs.
class HostStamp final : public Stamp {
 public:
  void set() { time_ = Clock::now(); }

  std::optional<Clock::time_point> time() override {
    const Clock::time_point time = time_;
    return time == Clock::time_point() ? std::nullopt : std::optional(time);
  }

 private:
  std::atomic<Clock::time_point> time_{};
};

}  // namespace mirrored::detail
