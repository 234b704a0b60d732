#include "device/emulated/emulated_stream.hpp"

namespace mirrored::detail {

void EmulatedQueues::shuffle(std::uint64_t seed) {
  const std::scoped_lock lock(mutex_);
  std::seed_seq words{seed, seed >> 32};
  random_.emplace(words);
}

void EmulatedQueues::runAll() {
  const std::scoped_lock lock(mutex_);
  for (EmulatedStream* const stream : streams_) stream->runUntil(stream->enqueued());
}

void EmulatedQueues::crash(const DeviceError& error) {
  const std::scoped_lock lock(mutex_);
  if (!error_) error_ = error;
}

bool EmulatedQueues::crashed() const {
  const std::scoped_lock lock(mutex_);
  return error_.has_value();
}

void EmulatedQueues::checkAlive() const {
  const std::scoped_lock lock(mutex_);
  if (error_) throw DeviceError(*error_);
}

void EmulatedQueues::wander() {
  if (!random_ || runningSteps_ != 0) return;
  std::minstd_rand& random = *random_;
  while (random() % 3 == 0) {
    EmulatedStream& stream = *streams_[random() % streams_.size()];
    stream.runUntil(stream.started_ + random() % (stream.steps_.size() + 1));
  }
}

class EmulatedStream::Point final : public Event {
 public:
  explicit Point(EmulatedStream& stream) : stream_(stream), count_(stream.enqueued()) {}

  bool reached() override {
    const std::scoped_lock lock(stream_.queues_.mutex_);
    return stream_.started_ >= count_ && !stream_.queues_.crashed();
  }

  void wait() override {
    const std::scoped_lock lock(stream_.queues_.mutex_);
    stream_.queues_.wander();
    reach();
    stream_.queues_.checkAlive();
  }

  void reach() { stream_.runUntil(count_); }

 private:
  EmulatedStream& stream_;
  std::uint64_t count_;
};

EmulatedStream::EmulatedStream(EmulatedQueues& queues) : queues_(queues) {
  queues.streams_.push_back(this);
}

void EmulatedStream::enqueue(std::function<void()> step) {
  // A program that never waits must not grow without bound.
  constexpr std::size_t kMaxQueuedSteps = 16384;
  const std::scoped_lock lock(queues_.mutex_);
  steps_.push_back(std::move(step));
  if (steps_.size() > kMaxQueuedSteps) runUntil(started_ + 1);
  queues_.wander();
}

std::shared_ptr<Event> EmulatedStream::record() {
  const std::scoped_lock lock(queues_.mutex_);
  return std::make_shared<Point>(*this);
}

std::shared_ptr<Stamp> EmulatedStream::stamp() {
  auto stamp = std::make_shared<HostStamp>();
  enqueue([stamp] { stamp->set(); });
  return stamp;
}

void EmulatedStream::enqueueWait(const std::shared_ptr<Event>& event) {
  enqueue([event] { static_cast<Point&>(*event).reach(); });
}

void EmulatedStream::drain() { record()->wait(); }

void EmulatedStream::runUntil(std::uint64_t count) {
  while (started_ < count) {
    const std::function<void()> step = std::move(steps_.front());
    steps_.pop_front();
    ++started_;
    ++queues_.runningSteps_;
    step();
    --queues_.runningSteps_;
  }
}

}  // namespace mirrored::detail
