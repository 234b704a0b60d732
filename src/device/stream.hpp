#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "device/stamp.hpp"

namespace mirrored::detail {

/// A recorded point in a stream.
class Event {
 public:
  virtual ~Event() = default;
  virtual bool reached() = 0;
  /// Blocks the calling thread until the point is reached.
  virtual void wait() = 0;
};

class Stream;

/// The end of some queued work. It gets an event only when another stream must wait for it, so
/// a run of kernels on one stream costs no events. A default fence has been reached.
class Fence {
 public:
  [[nodiscard]] bool reached() const;
  /// Blocks the calling thread. Safe to call without the context's lock.
  void wait() const;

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

/// A queue whose work runs in order.
class Stream {
 public:
  virtual ~Stream() = default;

  /// A fence after the work queued so far. It is free, but waiting for it may wait for later work.
  Fence mark();
  /// The same with an event of its own, so that waiting for it waits for nothing later.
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

  /// An event after the work queued so far; null if work here is never deferred.
  virtual std::shared_ptr<Event> record() = 0;
  /// A fence after the work queued so far that may outlive the stream. If no event can be had, it
  /// waits for that work instead.
  Fence markLastingly();
  /// Notes when the work queued so far is done. By default that is now.
  virtual std::shared_ptr<Stamp> stamp();

 private:
  friend class Fence;

  virtual void enqueueWait(const std::shared_ptr<Event>& event) = 0;
  virtual void drain() = 0;
  void noteReached(std::uint64_t ticket);

  std::atomic<std::uint64_t> issued_ = 0;
  std::atomic<std::uint64_t> reached_ = 0;
  Fence lastMark_;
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
