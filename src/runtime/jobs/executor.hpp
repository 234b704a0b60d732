#pragma once

#include <functional>

#include "runtime/jobs/inspector.hpp"
#include "runtime/jobs/scheduler.hpp"
#include "runtime/resident/texture_uses.hpp"

namespace mirrored::detail {

class Round;

/// What a trace calls the values that a reduction or scan passes between its kernels.
inline Label partialResults() { return {"", 0, "(partial results)"}; }

/// Issues the plans of one job, to the host or to the devices' streams. It takes the context's
/// lock, and releases it only to wait, to inspect or to run a kernel on the host.
class Executor {
 public:
  /// Queues the kernels of a round, whose operands are on their devices.
  using LaunchAll = std::function<void(Round&)>;

  /// `kernel` is the one that holds the user's functions. Throws what checks.hpp does, and
  /// `std::invalid_argument` for operands of different contexts.
  Executor(const Job& job, const KernelRef& kernel);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  Lock& lock() { return lock_; }
  Scheduler& scheduler() { return scheduler_; }
  /// Whether the user's functions sample textures.
  [[nodiscard]] bool samples() const { return !textures_.empty(); }
  /// The first device that has items, or the host. Partial results end up there.
  [[nodiscard]] Memory firstDevice() const { return scheduler_.parts().front().device; }

  /// Takes a step of inspection for each part, if any pattern depends on data.
  void inspect(std::span<const Part> parts, InspectorStep step) {
    if (hasInspectors_) inspectUnlocked(parts, step);
  }
  /// Inspects, and asks the scheduler for its plan.
  LaunchPlan plan(Dependence dependence);

  /// Runs `kernel` as a plan for the host says, and leaves the lock released. `launch` brings the
  /// pointers that the kernel needs besides its operands.
  void runOnHost(const LaunchPlan& plan, const KernelRef& kernel, Launch launch = {});
  /// Opens each round of a plan for devices, and hands it to `launchAll`. Where there is no room it
  /// goes on with the scheduler's fall-back. Throws `OutOfMemory` only if no output has been
  /// written, and otherwise `DeviceError`.
  void issue(LaunchPlan&& plan, const LaunchAll& launchAll);
  /// The same with no fall-back: it returns false instead, and `plan` is then what is left to do.
  bool tryIssue(LaunchPlan& plan, const LaunchAll& launchAll);

  /// Fills in what all launches of the job have in common.
  void complete(Launch& launch, std::span<const Placed> operands) const;
  /// Queues one kernel. `operands` is empty if it only combines partial results.
  void launchOn(Memory device, const KernelRef& kernel, Launch launch,
                std::span<const Placed> operands = {});
  /// A fence after what has been queued on a device's work lane.
  Fence fenceOn(Memory device);
  /// Notes that a queued kernel writes an output.
  void noteOutputWritten() { wroteOutputs_ = true; }

 private:
  [[nodiscard]] std::optional<Memory> onlyMemory() const;
  void inspectUnlocked(std::span<const Part> parts, InspectorStep step);
  void noteWholeInputs(const Parts& parts) const;
  void prepareChunks(const LaunchPlan& plan);
  bool tryRound(const LaunchPlan& plan, const Parts& parts, const LaunchAll& launchAll);
  [[nodiscard]] bool evictSlack(const Parts& parts) const;
  [[nodiscard]] Activity describeKernel(Memory device, const Launch& launch) const;

  const Job& job_;
  const std::vector<ResidentTexture*> textures_;
  Runtime& runtime_;
  Call lock_;
  const std::optional<Waste> whyNotOnGpu_;
  Scheduler scheduler_;
  const bool hasInspectors_ = hasInspectors(job_.operands);
  // A flush that fails during the job may take its working values with it.
  const std::size_t failedFlushes_ = runtime_.batcher().failures();
  bool exactFences_ = false;  // those of the plan that was issued last
  bool wroteOutputs_ = false;
};

}  // namespace mirrored::detail
