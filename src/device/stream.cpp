#include "device/stream.hpp"

#include "device/quietly.hpp"

namespace mirrored::detail {

bool Fence::reached() const {
  if (stream_ == nullptr) return !event_ || event_->reached();
  if (stream_->reached_ >= ticket_) return true;
  if (!event_ || !event_->reached()) return false;
  stream_->noteReached(ticket_);
  return true;
}

void Fence::wait() const {
  if (stream_ != nullptr && stream_->reached_ >= ticket_) return;
  if (event_) {
    event_->wait();
    if (stream_ != nullptr) stream_->noteReached(ticket_);
  } else if (stream_ != nullptr) {
    stream_->synchronize();
  }
}

Fence Stream::mark() {
  Fence fence;
  fence.stream_ = this;
  fence.ticket_ = ++issued_;
  return fence;
}

// Work that is queued must get its fence, which is right without an event too.
Fence Stream::markExactly() {
  Fence fence = mark();
  quietly([&] { fence.event_ = record(); });
  return fence;
}

Fence Stream::markLastingly() {
  Fence fence;
  if (!quietly([&] { fence.event_ = record(); })) synchronize();
  return fence;
}

std::shared_ptr<Stamp> Stream::stamp() {
  auto now = std::make_shared<HostStamp>();
  now->set();
  return now;
}

Fence& Stream::lastMark() {
  if (lastMark_.ticket_ != issued_) {
    lastMark_.stream_ = this;
    lastMark_.ticket_ = issued_;
    lastMark_.event_.reset();
  }
  return lastMark_;
}

void Stream::waitFor(Fence& fence) {
  if (fence.isOn(*this) || fence.reached()) return;
  if (!fence.event_) fence.event_ = fence.stream_->record();
  if (fence.event_) enqueueWait(fence.event_);
}

void Stream::synchronize() {
  const std::uint64_t ticket = issued_;
  drain();
  noteReached(ticket);
}

void Stream::noteReached(std::uint64_t ticket) {
  std::uint64_t known = reached_;
  while (known < ticket && !reached_.compare_exchange_weak(known, ticket)) {
  }
}

}  // namespace mirrored::detail
