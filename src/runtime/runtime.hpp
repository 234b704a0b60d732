#pragma once

#include <mutex>

#include "device/batch/batcher.hpp"
#include "device/host_memory.hpp"
#include "device/pending_uses.hpp"
#include "device/user_function.hpp"
#include "mirrored/runtime/context.hpp"
#include "runtime/device.hpp"
#include "runtime/verifier.hpp"
#include "trace/tracer.hpp"

namespace mirrored::detail {

class Runtime;
class Storage;

/// The storage that a context's empty containers share. It does not keep the context alive.
std::shared_ptr<Storage> makePlaceholder(Runtime& runtime);

using Lock = std::unique_lock<OwnedMutex>;

[[noreturn]] void throwCapturedContainer();

/// What a `Context` is a handle on. One lock guards it and all its mirrors, because making room
/// for one mirror evicts another. It is released to wait for a device, and for long work on the
/// host.
class Runtime : public std::enable_shared_from_this<Runtime> {
 public:
  /// With `checking`, mirrors look for writes through pointers that were kept too long. With
  /// `verifying`, the host recomputes a sample of what skeletons give on devices.
  Runtime(Backends backends, bool checking, bool verifying = false);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  const DeviceKind kind;
  const bool checking;
  /// Differs between copies of the library in one process.
  const void* const library;
  Stats stats;
  Stats partialResultStats;
  /// Whether the host has read the output of an awaited map since the last such map.
  bool hasReadAwaited = false;

  /// Throws `std::invalid_argument` within a `UserFunction` of this runtime.
  [[nodiscard]] Lock lock() {
    if (UserFunction::owner() == this) throwCapturedContainer();
    Lock lock = lockToRelease();
    if (batcher_.failures() != failedFlushes_) [[unlikely]]
      dropLostCopies();
    return lock;
  }
  /// For destructors and others that must not throw.
  [[nodiscard]] Lock lockToRelease() { return Lock(mutex_); }
  /// As `OwnedMutex::beforeUnlock`.
  void beforeUnlock(std::function<void()> step) { mutex_.beforeUnlock(std::move(step)); }
  Batcher& batcher() { return batcher_; }
  /// Null unless the process is traced.
  [[nodiscard]] const Tracer* tracer() const { return tracer_.get(); }
  /// Null unless results are verified.
  [[nodiscard]] Verifier* verifier() const { return verifier_.get(); }

  /// Whether all its devices can still be used. CUDA's end with a reset, at exit and in a fork.
  [[nodiscard]] bool isAlive() const;

  /// Tries again the links between `device` and other cards, whose memory now has a new source,
  /// and drops those that fail. If `plain`, it tries them with memory from no pool.
  void probeLinksOf(const Device& device, bool plain = false);

  /// Host memory for elements. Throws `OutOfMemory`.
  HostMemory allocateHost(std::size_t bytes) { return backends_.front()->allocateHost(bytes); }

  /// Whether the only device works in the host's memory.
  [[nodiscard]] bool sharesHost() const { return kind == DeviceKind::cpu; }
  [[nodiscard]] int deviceCount() const { return static_cast<int>(devices_.size()); }
  Device& device(Memory index) { return *devices_[static_cast<std::size_t>(index)]; }
  /// The user's device number. Throws `std::invalid_argument` if there is none.
  Device& checkedDevice(int device, const char* operation);
  /// The memory of the user's device number. Throws `std::invalid_argument` if there is none.
  [[nodiscard]] Memory memoryOf(int device, const char* operation) const;

  Storage& placeholder() { return *placeholder_; }

 private:
  void dropLostCopies();

  OwnedMutex mutex_;
  std::unique_ptr<Tracer> tracer_ = Tracer::ifAskedFor();
  Backends backends_;
  Batcher batcher_{backends_, mutex_, tracer_.get()};
  std::size_t failedFlushes_ = 0;  // those whose lost copies have been dropped
  std::vector<std::unique_ptr<Device>> devices_;
  std::shared_ptr<Storage> placeholder_;
  std::unique_ptr<Verifier> verifier_;
};

/// Holds the lock for one of the user's calls, which a trace then gives as the cause of the work.
class Call : public Lock {
 public:
  Call(Runtime& runtime, const char* name) : Lock(runtime.lock()), cause_(runtime.tracer(), name) {}

 private:
  Cause cause_;
};

/// Releases a lock for the length of a scope.
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

/// Throws `std::invalid_argument` unless both are the same.
void checkSameContext(const char* operation, const Runtime& a, const Runtime& b);

/// Waits for `fences` with the lock released. Returns false at once if there are none. Throws
/// `DeviceError` if the work of one was lost meanwhile.
bool waitUnlocked(Lock& lock, std::span<const Fence> fences);
/// The same for the work in `uses` that conflicts with an access.
bool waitForConflicts(Lock& lock, PendingUses& uses, Range range, Access access);

}  // namespace mirrored::detail
