#pragma once

#include <functional>
#include <optional>

#include "runtime/jobs/arena.hpp"
#include "runtime/jobs/schedule.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/resident/texture_uses.hpp"

namespace mirrored::detail {

/// What a trace calls the values that a reduction or scan passes between its kernels.
inline Label partialResults() { return {"", 0, "(partial results)"}; }

/// A part of a job, with its operands on its device.
struct Task {
  Task(const Share& share, std::size_t operands, std::pmr::memory_resource* memory)
      : share(share), placed(operands, memory) {}

  Share share;
  std::pmr::vector<Placed> placed;  ///< For each operand.
  DeviceAccess* access = nullptr;
  std::size_t firstNeed = 0;
};

using Tasks = std::pmr::vector<Task>;

/// Queues the kernels of a round.
using LaunchAll = std::function<void(std::span<Task>)>;

/// How the parts of a job depend on each other.
enum class Dependence : std::uint8_t {
  none,      ///< They may run in any order, or be repeated on every device.
  combined,  ///< They may run in any order, once each.
  ordered,   ///< Each needs those before it, unless one device does everything.
};

/// Runs one job, holding the context's lock.
class Execution {
  Arena arena_;  // first, so that it outlives the lists below

 public:
  /// Checks the operands and the open views. `kernel` is the one that holds the user's functions.
  Execution(const Job& job, const KernelRef& kernel);

  const std::vector<ResidentTexture*> textures;  ///< If it samples any, their device does it all.
  Runtime& runtime;
  Call lock;
  const std::size_t total;
  const Shares shares;

  /// Whether kernels must run in the host's memory.
  [[nodiscard]] bool needsHost() const { return runtime.sharesHost() || whyNotOnGpu_; }

  [[nodiscard]] const Job& job() const { return job_; }

  /// Fills in what every part of the job has in common, and points `part` to its `operands`.
  void complete(Launch& part, std::span<const Placed> operands) const;
  /// Runs `kernel` on all the items, on the host, and leaves the lock released. `part` brings the
  /// pointers that it needs.
  void runOnHost(const KernelRef& kernel, Launch part = {});

  /// Some of the job's items, as kernels count them.
  [[nodiscard]] Range framed(Range items) const { return items.shifted(job_.frame.first); }
  /// The number of items, as kernels count them.
  [[nodiscard]] std::size_t framedTotal() const { return std::max(total, job_.frame.total); }

  /// Brings parts to their devices and hands them to `launchAll`, in order of their items: all at
  /// once, or in rounds of chunks if they do not fit or have much to upload.
  void forEachRound(Dependence dependence, const LaunchAll& launchAll);

  /// Allocates what the job needs, or else throws `OutOfMemory` unless it can run in chunks.
  void makeRoom();

  /// Queues a kernel that reads the task's inputs. `part` brings the pointers that it needs.
  void launchReading(const Task& task, const KernelRef& kernel, Launch part);
  /// Queues a kernel that also writes the task's outputs.
  void launchWriting(const Task& task, const KernelRef& kernel, Launch part);
  /// Queues a kernel whose items are framed already.
  void launchOn(Memory device, const KernelRef& kernel, Launch part,
                std::span<const Placed> operands = {});

  /// Whether a task does all of the job's items.
  [[nodiscard]] bool isEverything(const Task& task) const {
    return task.share.items.size() == total;
  }
  /// Whether a share is sure not to fit on its device, beside `otherBytes` that are held there.
  [[nodiscard]] bool exceedsDevice(const Share& share, std::size_t otherBytes = 0) const;

  /// A fence after what has been queued on a device's work lane.
  Fence fenceOn(Memory device);

 private:
  // Everything at once: rounds.cpp
  [[nodiscard]] Shares replicas();
  bool addNeeds(DeviceAccess& access, std::span<const Share> round, bool roomy);
  bool tryRound(std::span<const Share> round, bool roomy, const LaunchAll& launchAll);

  // In chunks: chunks.cpp
  [[nodiscard]] std::size_t overlapChunks(const Share& share) const;
  bool tryOverlap(Dependence dependence, const LaunchAll& launchAll);
  [[nodiscard]] std::size_t chunkLength() const;
  void stream(Dependence dependence, const LaunchAll& launchAll);
  void runChunks(Dependence dependence, std::size_t length, const LaunchAll& launchAll);

  void runRounds(Dependence dependence, const LaunchAll& launchAll);
  void recordUses(const Task& task, bool wroteOutputs);
  /// What a trace shows of a kernel. `placed` is empty if it only combines partial results.
  [[nodiscard]] Activity describeKernel(Memory device, std::span<const Placed> placed) const;

  const Job& job_;
  const std::optional<Waste> whyNotOnGpu_;
  bool exactFences_ = false;
  bool replicating_ = false;
  bool wroteOutputs_ = false;
};

}  // namespace mirrored::detail
