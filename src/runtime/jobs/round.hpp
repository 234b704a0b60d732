#pragma once

#include "runtime/jobs/executor.hpp"
#include "runtime/mirror/device_access.hpp"

namespace mirrored::detail {

/// Parts of a job that are brought to their devices together, in one `DeviceAccess`.
class Round {
 public:
  /// `parts` must have been inspected, and must outlive the round.
  Round(Executor& executor, const LaunchPlan& plan, std::span<const Part> parts);

  /// As in `DeviceAccess`.
  bool tryReserve() { return access_.tryReserve(); }
  bool tryOpen() { return access_.tryOpen(); }

  [[nodiscard]] std::span<const Part> parts() const { return parts_; }
  /// Whether a part has all the job's items. Only such a part gets the operands to combine into.
  [[nodiscard]] bool isEverything(const Part& part) const {
    return part.items.size() == executor_.scheduler().total();
  }

  /// Queues a kernel that reads the inputs of one of `parts()`, and commits that. `launch` brings
  /// the pointers that the kernel needs besides its operands.
  void launchReading(const Part& part, const KernelRef& kernel, Launch launch = {}) {
    launchOn(part, kernel, launch, false);
  }
  /// The same for a kernel that also writes the part's outputs.
  void launchWriting(const Part& part, const KernelRef& kernel, Launch launch = {}) {
    launchOn(part, kernel, launch, true);
  }

 private:
  /// Whether a part's write to a box is recorded run by run.
  [[nodiscard]] bool recordsRuns(const Operand& output, const Region& box, const Part& part) const;
  /// Has the need of an output that is updated name the runs that are written, if it should.
  void narrowUpdate(Need& need, const Operand& output, const Part& part);
  void welcomeMargin(Need& need, const Operand& output, Range items, std::size_t margin) const;
  void add(const Operand& operand, const Part& part, const LaunchPlan& plan, Stream& work);
  void launchOn(const Part& part, const KernelRef& kernel, Launch& launch, bool writesOutputs);

  Executor& executor_;
  std::span<const Part> parts_;
  DeviceAccess access_;                                    // a need for each operand of each part
  ShortList<Placed, DeviceAccess::kUsualNeeds> operands_;  // in the same order
  std::vector<std::vector<Range>> runs_;                   // what needs refer to as `written`
};

}  // namespace mirrored::detail
