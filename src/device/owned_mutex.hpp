#pragma once

#include <atomic>
#include <mutex>
#include <thread>

namespace mirrored::detail {

/// A mutex that knows which thread has it.
class OwnedMutex {
 public:
  void lock() {
    mutex_.lock();
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  void unlock() {
    owner_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  /// A lock on it, or an empty one if this thread has it already.
  [[nodiscard]] std::unique_lock<OwnedMutex> lockUnlessOwned() {
    if (owner_.load(std::memory_order_relaxed) == std::this_thread::get_id()) return {};
    return std::unique_lock(*this);
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> owner_;
};

}  // namespace mirrored::detail
