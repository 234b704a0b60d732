#pragma once

#include <array>
#include <mutex>

#include "mirrored/device/fault.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {

/// Says which steps are to fail. Thread-safe.
class FaultPlan {
 public:
  void arm(Fault fault, std::size_t nth, bool lasts) {
    if (nth == 0) refuse("Emulator", "steps are counted from 1, not 0");
    if (fault > Fault::trap) refuse("Emulator", "the fault is none of its enumerators");
    const std::scoped_lock lock(mutex_);
    countdownOf(fault) = {nth, lasts};
  }

  void disarm() {
    const std::scoped_lock lock(mutex_);
    countdowns_ = {};
  }

  /// Counts a step, and tells whether it must fail.
  bool strikes(Fault fault) {
    const std::scoped_lock lock(mutex_);
    Countdown& countdown = countdownOf(fault);
    if (countdown.left == 0) return false;
    --countdown.left;
    if (countdown.left != 0) return false;
    if (countdown.lasts) countdown.left = 1;
    ++struck_;
    return true;
  }

  [[nodiscard]] std::size_t struck() const {
    const std::scoped_lock lock(mutex_);
    return struck_;
  }

 private:
  struct Countdown {
    std::size_t left;  // 0 for never
    bool lasts;
  };

  Countdown& countdownOf(Fault fault) { return countdowns_[static_cast<std::size_t>(fault)]; }

  mutable std::mutex mutex_;
  std::array<Countdown, static_cast<std::size_t>(Fault::trap) + 1> countdowns_{};
  std::size_t struck_ = 0;
};

}  // namespace mirrored::detail
