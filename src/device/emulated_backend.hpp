#pragma once

#include <array>
#include <deque>
#include <mutex>

#include "device/cpu_backend.hpp"

namespace mirrored::detail {

/// A queue that runs only when something waits for it, and only as far as it must.
class EmulatedStream final : public Stream {
 public:
  /// Streams that wait for each other share `mutex`.
  explicit EmulatedStream(std::shared_ptr<std::recursive_mutex> mutex) : mutex_(std::move(mutex)) {}

  void enqueue(std::function<void()> step);
  std::shared_ptr<Event> record() override;

 private:
  class Point;

  void enqueueWait(const std::shared_ptr<Event>& event) override;
  void drain() override;
  void runUntil(std::uint64_t count);

  std::shared_ptr<std::recursive_mutex> mutex_;
  std::deque<std::function<void()>> steps_;
  std::uint64_t started_ = 0;
};

/// A device with its own poisoned heap memory and lazy queues, so that a missing copy or wait
/// gives a wrong answer without a GPU.
class EmulatedBackend : public CpuBackend {
 public:
  explicit EmulatedBackend(const std::shared_ptr<std::recursive_mutex>& mutex)
      : streams_{EmulatedStream(mutex), EmulatedStream(mutex), EmulatedStream(mutex)} {}

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::emulated; }
  EmulatedStream& stream(Lane lane) override { return streams_[static_cast<std::size_t>(lane)]; }
  std::byte* allocate(std::size_t bytes, Lane lane) override;
  void deallocate(std::byte* memory, std::size_t bytes) override;
  void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) override;
  void launch(std::function<void()> kernel) override;

 private:
  std::array<EmulatedStream, std::size(kLanes)> streams_;
  std::atomic<std::size_t> bytesAwaitingFree_ = 0;
};

}  // namespace mirrored::detail
