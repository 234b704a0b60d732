#pragma once

#include "device/batch/batch_listener.hpp"
#include "device/batch/rhythm.hpp"
#include "device/batch/spare_blocks.hpp"
#include "device/devices.hpp"
#include "device/owned_mutex.hpp"
#include "mirrored/device/errors.hpp"

namespace mirrored::detail {

/// While one lives, this thread's commands are issued at once, even in a batch.
using Unbatched = ThreadScope<struct UnbatchedTag>;

/// Stands between a context's work lanes and their devices. For the threads that have a launch
/// batch open it holds commands back, and issues those that repeat as graphs.
///
/// Held commands count as queued: they have fences, and whatever needs one of those to be reached
/// flushes first. If that fails, the fences from the failed command on are *lost*. The members need
/// the context's lock unless they say otherwise.
class Batcher {
 public:
  /// Attaches itself to the devices. `mutex` is the context's, and `listener` may be null.
  Batcher(const Backends& devices, OwnedMutex& mutex, BatchListener* listener);
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;

  void open(std::thread::id thread) { threads_.push_back(thread); }
  /// Flushes, and keeps a failure for `reportFailure`.
  void close(std::thread::id thread) noexcept;
  /// Whether any thread has a batch open.
  [[nodiscard]] bool isOpen() const { return !threads_.empty(); }
  /// Whether this thread's commands may be held.
  [[nodiscard]] bool servesThisThread() const;

  /// Holds a command, or issues it after those that are held. A batch must be open.
  void submit(Backend& device, Command&& command);
  /// Orders `waiter` after a fence that is held. Returns false if it has flushed instead, so that
  /// the fence can be awaited as any other.
  bool holdWait(Stream& waiter, const Fence& fence);

  /// Takes over memory that is freed while a batch is open.
  void keepSpare(Backend& device, std::byte* memory, std::size_t bytes);
  /// Such memory for work that is queued later on the device's work lane, or null.
  std::byte* takeSpare(const Backend& device, std::size_t bytes) {
    return spares_.take(device, bytes);
  }
  /// Flushes, and frees that memory. A failure is kept for `reportFailure`.
  void freeSpares(const char* cause = nullptr) noexcept;

  /// Issues what is held, or throws `DeviceError`. A trace blames `cause`, or else the current
  /// call. It takes the lock if this thread lacks it.
  void flush(const char* cause = nullptr);
  /// Throws the failure of an earlier flush, if no caller has had it yet, or if this thread had a
  /// batch open then and has not. It takes the lock if this thread lacks it.
  void reportFailure();
  void flushAndReport() {
    flush();
    reportFailure();
  }
  /// How many flushes have failed.
  [[nodiscard]] std::size_t failures() const { return failures_; }

  [[nodiscard]] std::size_t heldCount() const { return held_.size(); }
  [[nodiscard]] const GraphCache& graphs() const { return graphs_; }

 private:
  [[nodiscard]] Stream& workOf(int device) const;
  [[nodiscard]] bool hasPaused(Clock::time_point now);
  void endRun();
  void issue(bool repeats);
  void replay(Graph& graph);
  void issueSingly(std::size_t& next);
  void follow(Stream& stream, std::span<const std::size_t> commands);
  [[noreturn]] void lose(std::size_t first, const std::exception& cause);
  void noteReported();
  void forgetHeld();

  const Backends& devices_;
  OwnedMutex& mutex_;
  BatchListener* listener_;
  std::vector<std::thread::id> threads_;  // one entry for each open batch
  Rhythm rhythm_;
  CommandList held_;
  GraphCache graphs_;
  SpareBlocks spares_;
  std::atomic<bool> isRunning_ = false;  // whether a command was submitted since the last flush
  Clock::time_point lastCommand_;
  Clock::duration delay_{};  // what slow calls have added up to
  std::size_t failures_ = 0;
  DeviceError failure_{"", 0};  // the last
  bool isUnreported_ = false;
  std::vector<std::thread::id>
      unaware_;  // the threads whose batches it hit, until they learn of it
  std::atomic<bool> owesReport_ = false;  // for either reason
};

/// Calls `wait`, which blocks for queued work, after a flush of `batcher` if there is one. It waits
/// even if that fails, since earlier work may still be using memory. It needs no lock.
template <std::invocable Wait>
void flushAndWait(Batcher* batcher, const Wait& wait) {
  if (batcher != nullptr) quietly([&] { batcher->flush(); });
  wait();
  if (batcher != nullptr) batcher->reportFailure();
}

}  // namespace mirrored::detail
