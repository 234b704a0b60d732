#include "device/emulated_manager.hpp"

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

std::byte* EmulatedManager::allocate(std::size_t bytes, Lane lane) {
  if (bytesAwaitingFree_ > kMaxBytesAwaitingFree) stream(Lane::work).synchronize();
  std::byte* const memory = CpuManager::allocate(bytes, lane);
  // Poisoning in stream order also wipes whatever was written before the allocation's turn.
  if (memory != nullptr) stream(lane).enqueue([=] { std::memset(memory, kPoison, bytes); });
  return memory;
}

void EmulatedManager::deallocate(std::byte* memory, std::size_t bytes) {
  bytesAwaitingFree_ += bytes;
  stream(Lane::work).enqueue([this, memory, bytes] {
    std::memset(memory, kPoison, bytes);
    CpuManager::deallocate(memory, bytes);
    bytesAwaitingFree_ -= bytes;
  });
}

void EmulatedManager::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane lane) {
  stream(lane).enqueue(
      [route, kept = std::vector(copies.begin(), copies.end())] { copyOnHost(route, kept); });
}

void EmulatedManager::launch(std::function<void()> kernel) {
  stream(Lane::work).enqueue(std::move(kernel));
}

MemoryManagers openEmulatedDevices(int count) {
  const auto mutex = std::make_shared<std::recursive_mutex>();
  MemoryManagers managers;
  for (int i = 0; i < count; ++i) managers.push_back(std::make_unique<EmulatedManager>(mutex));
  return managers;
}

}  // namespace mirrored::detail
