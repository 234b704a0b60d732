#include "device/stream.hpp"

#include "device/batch/batcher.hpp"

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
    flushAndWait(stream_ == nullptr ? nullptr : stream_->batcher_, [&] {
      event_->wait();
      if (stream_ != nullptr) stream_->noteReached(ticket_);
    });
  } else if (stream_ != nullptr) {
    stream_->synchronize();
  }
}

bool Fence::isLost() const {
  return stream_ != nullptr && std::ranges::any_of(stream_->lost_, [&](Range tickets) {
           return tickets.contains({ticket_, ticket_ + 1});
         });
}

// Work that is queued must get its fence, which is right without an event too.
Fence Stream::markExactly() {
  Fence fence = mark();
  if (!isHolding()) quietly([&] { fence.event_ = record(); });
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
  const bool isHeld = fence.stream_ != nullptr && fence.ticket_ > fence.stream_->heldAfter_;
  if (isHeld && fence.stream_->batcher_->holdWait(*this, fence)) return;
  if (!fence.event_) fence.event_ = fence.stream_->record();
  if (fence.event_) enqueueWait(fence.event_);
}

// Another thread may have begun to hold work since the flush.
void Stream::synchronize() {
  flushAndWait(batcher_, [&] {
    const std::uint64_t marked = issued_;
    const std::uint64_t ticket = std::min<std::uint64_t>(marked, heldAfter_);
    drain();
    noteReached(ticket);
  });
}

std::uint64_t Stream::beginHolding() {
  if (!isHolding()) heldAfter_ = issued_.load();
  return issued_;
}

void Stream::loseAfter(std::uint64_t ticket) {
  lost_.push_back({ticket + 1, issued_ + 1});
  ++losses_;
}

void Stream::follow(Stream& other) noexcept {
  if (!quietly([&] { enqueueWait(other.record()); })) other.drainQuietly();
}

void Stream::drainQuietly() noexcept {
  quietly([&] { drain(); });
}

void Stream::noteReached(std::uint64_t ticket) {
  std::uint64_t known = reached_;
  while (known < ticket && !reached_.compare_exchange_weak(known, ticket)) {
  }
}

}  // namespace mirrored::detail
