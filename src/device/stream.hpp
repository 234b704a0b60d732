#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/stamp.hpp"
#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// A recorded point in a stream.
class Event {
 public:
  virtual ~Event() = default;
  virtual bool reached() = 0;
  /// Blocks the calling thread until the point is reached.
  virtual void wait() = 0;
};

class Batcher;
class Stream;

/// The end of some queued work. It gets an event only when another stream must wait for it, so
/// a run of kernels on one stream costs no events. A default fence has been reached.
class Fence {
 public:
  [[nodiscard]] bool reached() const;
  /// Blocks the calling thread. Safe to call without the context's lock.
  void wait() const;
  /// Whether a launch batch could not issue the work. It needs the context's lock.
  [[nodiscard]] bool isLost() const;

  /// Its number among the fences of its stream.
  [[nodiscard]] std::uint64_t ticket() const { return ticket_; }
  /// False for a default fence.
  [[nodiscard]] bool isSet() const { return stream_ != nullptr || event_; }
  [[nodiscard]] bool isOn(const Stream& stream) const { return stream_ == &stream; }
  /// Whether waiting for it waits for nothing later.
  [[nodiscard]] bool isExact() const { return event_ != nullptr; }
  /// Whether reaching this fence implies reaching `other`.
  [[nodiscard]] bool follows(const Fence& other) const {
    return stream_ != nullptr && stream_ == other.stream_ && ticket_ >= other.ticket_;
  }

 private:
  friend class Stream;

  Stream* stream_ = nullptr;
  std::uint64_t ticket_ = 0;
  std::shared_ptr<Event> event_;
};

/// A queue whose work runs in order. The last of that work may be held by a `Batcher`.
class Stream {
 public:
  virtual ~Stream() = default;

  /// A fence after the work queued so far. It is free, but waiting for it may wait for later work.
  /// Only one thread at a time may mark a stream.
  Fence mark() {
    Fence fence;
    fence.stream_ = this;
    fence.ticket_ = issued_.load(std::memory_order_relaxed) + 1;
    issued_.store(fence.ticket_, std::memory_order_release);
    return fence;
  }
  /// The same with an event of its own, so that waiting for it waits for nothing later. Held work
  /// gets none.
  Fence markExactly();
  /// The fence of the last mark, which costs nothing once it is known to be reached.
  Fence& lastMark();
  /// Orders later work on this stream after `fence`.
  void waitFor(Fence& fence);
  /// Blocks the calling thread until all queued work is done.
  void synchronize();
  /// The same for the work before the last mark, which costs nothing if that is known to be done.
  void waitForMarks() {
    if (reached_ < issued_) synchronize();
  }

  /// An event after the work queued so far that is not held; null if work here is never deferred.
  virtual std::shared_ptr<Event> record() = 0;
  /// A fence after the work queued so far that may outlive the stream. If no event can be had, it
  /// waits for that work instead.
  Fence markLastingly();
  /// Notes when the work queued so far is done. By default that is now.
  virtual std::shared_ptr<Stamp> stamp();

  /// Has every wait on this stream flush `batcher`.
  void attach(Batcher& batcher) { batcher_ = &batcher; }
  /// Notes that the work from here on is held, and returns the ticket of the last fence before it.
  std::uint64_t beginHolding();
  /// Notes that all the work that was held has been issued or lost.
  void endHolding() { heldAfter_.store(kNoTicket, std::memory_order_release); }
  [[nodiscard]] bool isHolding() const { return heldAfter_ != kNoTicket; }
  /// Notes that the work after the fence with this ticket will never be done.
  void loseAfter(std::uint64_t ticket);
  /// Grows whenever any stream of the process loses work.
  static std::size_t losses() { return losses_.load(std::memory_order_relaxed); }

  /// Orders later work after all that has been issued on `other`. If that fails, it waits instead.
  void follow(Stream& other) noexcept;
  /// Blocks until the issued work is done or has failed.
  void drainQuietly() noexcept;

 private:
  friend class Fence;

  static constexpr std::uint64_t kNoTicket = UINT64_MAX;

  virtual void enqueueWait(const std::shared_ptr<Event>& event) = 0;
  virtual void drain() = 0;
  void noteReached(std::uint64_t ticket);

  std::atomic<std::uint64_t> issued_ = 0;
  std::atomic<std::uint64_t> reached_ = 0;
  std::atomic<std::uint64_t> heldAfter_ = kNoTicket;
  Fence lastMark_;
  Batcher* batcher_ = nullptr;
  std::vector<Range> lost_;  // tickets
  static inline std::atomic<std::size_t> losses_ = 0;
};

/// The calling thread as a stream: work is done at once, and waiting blocks.
class InlineStream final : public Stream {
 public:
  std::shared_ptr<Event> record() override { return nullptr; }

 private:
  void enqueueWait(const std::shared_ptr<Event>& event) override { event->wait(); }
  void drain() override {}
};

}  // namespace mirrored::detail
