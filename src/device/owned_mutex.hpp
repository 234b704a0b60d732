#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace mirrored::detail {

/// A mutex that knows which thread has it.
class OwnedMutex {
 public:
  void lock() {
    mutex_.lock();
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  void unlock() {
    if (!lastSteps_.empty()) [[unlikely]]
      takeLastSteps();
    owner_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  /// A lock on it, or an empty one if this thread has it already.
  [[nodiscard]] std::unique_lock<OwnedMutex> lockUnlessOwned() {
    if (owner_.load(std::memory_order_relaxed) == std::this_thread::get_id()) return {};
    return std::unique_lock(*this);
  }

  /// Has the thread that holds it call `step`, which must not throw, before it next unlocks.
  void beforeUnlock(std::function<void()> step) { lastSteps_.push_back(std::move(step)); }

 private:
  [[gnu::noinline]] void takeLastSteps() {
    for (const auto& step : lastSteps_) step();
    lastSteps_.clear();
  }

  std::mutex mutex_;
  std::atomic<std::thread::id> owner_;
  std::vector<std::function<void()>> lastSteps_;
};

}  // namespace mirrored::detail
