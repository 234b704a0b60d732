#include "device/batch/batcher.hpp"

#include <optional>

#include "device/error_codes.hpp"

namespace mirrored::detail {
namespace {

// Holding a command saves the host a few microseconds, which is worth little beside a longer gap
// between two. Once the excess has added up to a pause, the device may be idle.
constexpr std::chrono::microseconds kShortGap{8};
constexpr std::chrono::microseconds kShortTracedGap{50};
constexpr std::chrono::microseconds kPause{40};

}  // namespace

Batcher::Batcher(const Backends& devices, OwnedMutex& mutex, BatchListener* listener)
    : devices_(devices), mutex_(mutex), listener_(listener), held_(devices.size()) {
  for (int index = 0; const auto& device : devices) {
    if (device->kind() != DeviceKind::cpu) device->attach(*this, index++);
  }
}

Stream& Batcher::workOf(int device) const {
  return devices_[static_cast<std::size_t>(device)]->stream(Lane::work);
}

void Batcher::close(std::thread::id thread) noexcept {
  if (isRunning_) quietly([&] { endRun(); });
  threads_.erase(std::ranges::find(threads_, thread));
  if (!isOpen()) spares_.freeAll();
}

bool Batcher::servesThisThread() const {
  return std::ranges::find(threads_, std::this_thread::get_id()) != threads_.end() &&
         !Unbatched::isOpen();
}

bool Batcher::hasPaused(Clock::time_point now) {
  const Clock::duration gap = now - std::exchange(lastCommand_, now);
  delay_ = std::max(delay_ + gap - (listener_ == nullptr ? kShortGap : kShortTracedGap), {});
  if (isRunning_ && delay_ <= kPause) return false;
  delay_ = {};
  return isRunning_;
}

// A command is learnt only once a device has taken it, so one that no device takes is never held.
void Batcher::submit(Backend& device, Command&& command) {
  if (!servesThisThread()) {
    flush(Unbatched::isOpen() ? nullptr : "another thread");
    return device.issue(std::move(command));
  }
  if (!isRunning_) graphs_.dropIfCodeUnloaded();
  const bool pauses = hasPaused(device.now());
  isRunning_ = true;
  rhythm_.notePause(pauses);
  if (pauses) {
    if (listener_ != nullptr) listener_->noteBreak("time between calls");
    issue(false);
  }

  const Hash shape = CommandShape(device.index(), command.call).hash();
  if (rhythm_.endsBefore(shape)) issue(rhythm_.cut());
  const bool holds = rhythm_.expects(shape);
  if (holds) {
    held_.add(device, std::move(command), device.stream(Lane::work).beginHolding());
  } else {
    issue(false);
    device.issue(std::move(command));
    graphs_.noteSingle();
  }
  if (listener_ != nullptr) listener_->noteCommand(holds);
  rhythm_.add(shape, device.index());
  if (rhythm_.endsHere()) issue(rhythm_.cut());
  if (rhythm_.expectsPause()) issue(rhythm_.suspend());
  if (!holds) lastCommand_ = device.now();
}

bool Batcher::holdWait(Stream& waiter, const Fence& fence) {
  std::optional<int> waiting;
  int awaited = 0;
  for (int device = 0; device < std::ssize(devices_); ++device) {
    if (&waiter == &workOf(device)) waiting = device;
    if (fence.isOn(workOf(device))) awaited = device;
  }
  if (!waiting) {
    flush();
    return false;
  }
  waiter.beginHolding();
  held_.addWait(*waiting, awaited, fence.ticket());
  return true;
}

void Batcher::keepSpare(Backend& device, std::byte* memory, std::size_t bytes) {
  spares_.add(device, memory, bytes);
  if (spares_.areTooMany()) freeSpares("freeing memory");
}

void Batcher::freeSpares(const char* cause) noexcept {
  quietly([&] { flush(cause); });
  spares_.freeAll();
}

void Batcher::flush(const char* cause) {
  if (listener_ != nullptr) listener_->noteWait();
  if (!isRunning_) return;
  const auto lock = mutex_.lockUnlessOwned();
  if (!isRunning_) return;
  if (listener_ != nullptr) listener_->noteBreak(cause);
  endRun();
}

// `flush` reads `isRunning_` without the lock, so that is cleared only once nothing is held.
void Batcher::endRun() {
  if (held_.size() != 0 && hasPaused(devices_.front()->now())) rhythm_.notePause(true);
  issue(rhythm_.endRun());
  isRunning_ = false;
}

void Batcher::reportFailure() {
  if (!owesReport_ || Quiet::isOpen()) return;
  const auto lock = mutex_.lockUnlessOwned();
  if (!isUnreported_ && std::ranges::count(unaware_, std::this_thread::get_id()) == 0) return;
  noteReported();
  throw DeviceError(failure_);
}

void Batcher::noteReported() {
  isUnreported_ = false;
  std::erase(unaware_, std::this_thread::get_id());
  owesReport_ = !unaware_.empty();
}

void Batcher::issue(bool repeats) {
  if (held_.size() == 0) return;
  const GraphCache::Ready ready = graphs_.prepare(held_, repeats);
  std::size_t next = 0;
  const auto issueAll = [&] { ready.graph != nullptr ? replay(*ready.graph) : issueSingly(next); };
  try {
    listener_ == nullptr
        ? issueAll()
        : listener_->recordIssue(held_, ready, held_.deviceOf(0).stream(Lane::work),
                                 std::cref(issueAll));
  } catch (const std::exception& error) {
    lose(next, error);
  }
  forgetHeld();
  lastCommand_ = devices_.front()->now();
}

// One lane runs the graph, and the others that have a part in it meet that one before and after.
void Batcher::replay(Graph& graph) {
  Stream& lead = held_.deviceOf(0).stream(Lane::work);
  const auto forOthers = [&](const std::invocable<Stream&> auto& meet) {
    for (int device = 0; device < std::ssize(devices_); ++device) {
      if (Stream& other = workOf(device); &other != &lead && other.isHolding()) meet(other);
    }
  };
  forOthers([&](Stream& other) { lead.follow(other); });
  graph.launch(held_);
  forOthers([&](Stream& other) { other.follow(lead); });
}

void Batcher::issueSingly(std::size_t& next) {
  for (; next < held_.size(); ++next) {
    Backend& device = held_.deviceOf(next);
    follow(device.stream(Lane::work), held_.before(next));
    device.launch([&] { device.issue(held_.take(next)); });
    graphs_.noteSingle();
  }
  for (int device = 0; device < std::ssize(devices_); ++device)
    follow(workOf(device), held_.tailOf(device));
}

void Batcher::follow(Stream& stream, std::span<const std::size_t> commands) {
  for (const std::size_t command : commands) {
    Stream& other = held_.deviceOf(command).stream(Lane::work);
    if (&other != &stream) stream.follow(other);
  }
}

// The waits that were held are lost too. Once every lane is idle, none of them matters.
void Batcher::lose(std::size_t first, const std::exception& cause) {
  ++failures_;
  for (int device = 0; device < std::ssize(devices_); ++device) {
    std::size_t command = first;
    while (command < held_.size() && held_.deviceOf(command).index() != device) ++command;
    if (command < held_.size()) workOf(device).loseAfter(held_.ticketOf(command));
    workOf(device).drainQuietly();
  }
  forgetHeld();
  rhythm_.endRun();
  isRunning_ = false;
  const auto* const ofDevice = dynamic_cast<const DeviceError*>(&cause);
  failure_ =
      DeviceError(message("LaunchBatch", "held work could not be issued (", cause.what(), ')'),
                  ofDevice != nullptr ? ofDevice->code() : static_cast<int>(ErrorCode::unknown));
  for (const std::thread::id thread : threads_) {
    if (std::ranges::count(unaware_, thread) == 0) unaware_.push_back(thread);
  }
  isUnreported_ = true;
  owesReport_ = true;
  if (!Quiet::isOpen()) noteReported();
  throw DeviceError(failure_);
}

void Batcher::forgetHeld() {
  held_.clear();
  for (int device = 0; device < std::ssize(devices_); ++device) workOf(device).endHolding();
}

}  // namespace mirrored::detail
