#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "device/stream.hpp"
#include "mirrored/device/errors.hpp"

namespace mirrored::detail {

class EmulatedStream;

/// What the streams that may wait for each other share. Thread-safe.
class EmulatedQueues {
 public:
  /// From now on, each use of a stream lets random others run for a few steps.
  void shuffle(std::uint64_t seed);
  /// Runs all that is queued, after a crash too.
  void runAll();

  /// Ends all work, as a GPU's sticky error does. The first error stays.
  void crash(const DeviceError& error);
  [[nodiscard]] bool crashed() const;
  /// Throws the error of the crash, if there was one.
  void checkAlive() const;

 private:
  friend class EmulatedStream;

  void wander();

  mutable std::recursive_mutex mutex_;
  std::vector<EmulatedStream*> streams_;
  std::optional<std::minstd_rand> random_;
  std::optional<DeviceError> error_;
  int runningSteps_ = 0;
};

/// A queue that runs only when something waits for it, and only as far as it must; unless its
/// `EmulatedQueues` are shuffled.
class EmulatedStream final : public Stream {
 public:
  explicit EmulatedStream(EmulatedQueues& queues);

  /// `step` must not throw. It is called after a crash too, so that it can free memory.
  void enqueue(std::function<void()> step);
  std::shared_ptr<Event> record() override;
  std::shared_ptr<Stamp> stamp() override;

 private:
  friend class EmulatedQueues;
  class Point;

  void enqueueWait(const std::shared_ptr<Event>& event) override;
  void drain() override;
  void runUntil(std::uint64_t count);
  [[nodiscard]] std::uint64_t enqueued() const { return started_ + steps_.size(); }

  EmulatedQueues& queues_;
  std::deque<std::function<void()>> steps_;
  std::uint64_t started_ = 0;
};

}  // namespace mirrored::detail
