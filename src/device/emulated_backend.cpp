#include "device/emulated_backend.hpp"

#include <cstring>

namespace mirrored::detail {
namespace {

// A program that never waits must not grow without bound.
constexpr std::size_t kMaxQueuedSteps = 16384;
constexpr std::size_t kMaxBytesAwaitingFree = std::size_t{256} << 20;

}  // namespace

class EmulatedStream::Point final : public Event {
 public:
  Point(EmulatedStream& stream, std::uint64_t count) : stream_(stream), count_(count) {}

  bool reached() override {
    const std::scoped_lock lock(*stream_.mutex_);
    return stream_.started_ >= count_;
  }
  void wait() override { stream_.runUntil(count_); }

 private:
  EmulatedStream& stream_;
  std::uint64_t count_;
};

void EmulatedStream::enqueue(std::function<void()> step) {
  const std::scoped_lock lock(*mutex_);
  steps_.push_back(std::move(step));
  if (steps_.size() > kMaxQueuedSteps) runUntil(started_ + 1);
}

std::shared_ptr<Event> EmulatedStream::record() {
  const std::scoped_lock lock(*mutex_);
  return std::make_shared<Point>(*this, started_ + steps_.size());
}

void EmulatedStream::enqueueWait(const std::shared_ptr<Event>& event) {
  enqueue([event] { event->wait(); });
}

void EmulatedStream::drain() { record()->wait(); }

void EmulatedStream::runUntil(std::uint64_t count) {
  const std::scoped_lock lock(*mutex_);
  while (started_ < count) {
    const std::function<void()> step = std::move(steps_.front());
    steps_.pop_front();
    ++started_;
    step();
  }
}

std::byte* EmulatedBackend::allocate(std::size_t bytes, Lane lane) {
  if (bytesAwaitingFree_ > kMaxBytesAwaitingFree) stream(Lane::work).synchronize();
  std::byte* const memory = CpuBackend::allocate(bytes, lane);
  // Poisoning in stream order also wipes whatever was written before the allocation's turn.
  if (memory != nullptr) stream(lane).enqueue([=] { std::memset(memory, kPoison, bytes); });
  return memory;
}

void EmulatedBackend::deallocate(std::byte* memory, std::size_t bytes) {
  bytesAwaitingFree_ += bytes;
  stream(Lane::work).enqueue([this, memory, bytes] {
    std::memset(memory, kPoison, bytes);
    CpuBackend::deallocate(memory, bytes);
    bytesAwaitingFree_ -= bytes;
  });
}

void EmulatedBackend::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane lane) {
  stream(lane).enqueue(
      [route, kept = std::vector(copies.begin(), copies.end())] { copyOnHost(route, kept); });
}

void EmulatedBackend::launch(std::function<void()> kernel) {
  stream(Lane::work).enqueue(std::move(kernel));
}

Backends openEmulatedDevices(int count) {
  const auto mutex = std::make_shared<std::recursive_mutex>();
  Backends backends;
  for (int i = 0; i < count; ++i) backends.push_back(std::make_unique<EmulatedBackend>(mutex));
  return backends;
}

}  // namespace mirrored::detail
