#pragma once

#include <functional>

#include "runtime/jobs/schedule.hpp"
#include "runtime/texture_uses.hpp"

namespace mirrored::detail {

/// A part of a job, with its operands on its device.
struct Task {
  Share share;
  std::vector<Placed> placed;  ///< For each operand.
  std::vector<Hold> holds;     ///< For each operand; empty where it needs no memory.
};

/// How the parts of a job depend on each other.
enum class Dependence : std::uint8_t {
  none,      ///< They may run in any order, or be repeated on every device.
  combined,  ///< They may run in any order, once each.
  ordered,   ///< Each needs those before it, unless one device does everything.
};

/// Runs one job, holding the context's lock.
class Execution {
 public:
  /// Checks the operands and the open views. `kernel` is the one that holds the user's functions.
  Execution(const Job& job, const KernelRef& kernel);

  const std::vector<ResidentTexture*> textures;  ///< If it samples any, their device does it all.
  Runtime& runtime;
  Lock lock;
  const std::size_t total;
  const std::vector<Share> shares;

  /// Whether kernels must run in the host's memory.
  [[nodiscard]] bool needsHost() const;
  /// Runs `kernel` on all the items, on the host, and leaves the lock released.
  void runOnHost(const KernelRef& kernel, std::byte* result = nullptr);

  /// Brings parts to their devices and hands them to `launchAll`, in order of their items: all at
  /// once if they fit, otherwise in rounds of chunks.
  void forEachRound(Dependence dependence, const std::function<void(std::span<Task>)>& launchAll);

  /// Queues a kernel that reads the task's inputs. `part` brings the pointers that it needs.
  void launchReading(const Task& task, const KernelRef& kernel, Part part);
  /// Queues a kernel that also writes the task's outputs.
  void launchWriting(const Task& task, const KernelRef& kernel, Part part);
  /// Queues a kernel that touches no operand.
  void launchOn(Memory device, const KernelRef& kernel, Part part,
                std::span<const Placed> operands = {});

  /// Whether a share is sure not to fit on its device, beside `otherBytes` that are held there.
  [[nodiscard]] bool exceedsDevice(const Share& share, std::size_t otherBytes = 0) const;

  /// A fence after what has been queued on a device's work lane.
  Fence fenceOn(Memory device);

 private:
  [[nodiscard]] std::vector<Share> replicas() const;
  [[nodiscard]] Range elementsNeeded(const Operand& operand, Range items) const;
  [[nodiscard]] Reservation reservationFor(const Operand& operand, Range items, bool roomy) const;
  [[nodiscard]] std::size_t chunkLength() const;
  bool tryRound(std::span<const Share> round, bool roomy,
                const std::function<void(std::span<Task>)>& launchAll);
  bool tryReserve(Task& task, bool roomy);
  void stream(Dependence dependence, const std::function<void(std::span<Task>)>& launchAll);
  void recordUses(const Task& task, bool wroteOutputs);

  const Job& job_;
  bool severalDevices_ = false;
  bool replicating_ = false;
};

}  // namespace mirrored::detail
