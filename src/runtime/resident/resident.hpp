#pragma once

#include "runtime/runtime.hpp"

namespace mirrored::detail {

/// Memory that stays on one device and has no mirror: a buffer or a texture. The user's kernels
/// reach it unseen, so it is worked on in the user's streams, and freed only when the device is
/// idle. Its members take the context's lock, and release it to work and to wait.
class Resident {
 public:
  /// A copy or a fill of some of its bytes, which `queue` puts on the user's stream.
  struct Work {
    Route route;
    Range bytes;
    std::function<void(Stream&, Route)> queue;  ///< With two pointers, it needs no allocation.
  };

  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;

  const Context context;
  Device& device;
  Label label;

  /// Queues `work`, which may also read `source`, a neighbour on the same device.
  void queue(Access access, StreamRef stream, const char* operation, const Work& work,
             Resident* source = nullptr);
  /// Runs `work`, an upload or a download, and waits.
  void transfer(StreamRef stream, const char* operation, const Work& work);

  /// Blocks until the queued writes are done.
  void waitForWrites();

 protected:
  /// Throws `std::invalid_argument` if there is no such device.
  Resident(const Context& context, int device, const char* operation);
  ~Resident() = default;

  /// Evicts until `tryAllocate` succeeds, and waits until any stream may use what it allocated.
  void allocate(std::size_t bytes, const char* operation,
                const std::function<bool(Lane)>& tryAllocate);
  /// Waits for all the work on the device, then frees `memory`. If the wait fails, the device keeps
  /// it.
  void deallocate(std::shared_ptr<void> memory) noexcept;

 private:
  void orderBefore(Stream& user, Access access);
  void run(const Work& work, Stream& user);

  PendingUses uses_;
  std::size_t claimedBytes_ = 0;
};

}  // namespace mirrored::detail
