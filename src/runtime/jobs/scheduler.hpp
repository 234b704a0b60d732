#pragma once

#include "mirrored/runtime/job.hpp"
#include "runtime/jobs/launch_plan.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {

/// How the parts of a job depend on each other.
struct Dependence {
  bool mayRepeat;  ///< Whether every device may do all the items.
  bool inOrder;    ///< Whether a part needs the results of those before it.
};

inline constexpr Dependence kIndependent{.mayRepeat = true, .inOrder = false};
inline constexpr Dependence kReduced{.mayRepeat = false, .inOrder = false};
inline constexpr Dependence kScanned{.mayRepeat = true, .inOrder = true};

/// Whether an operand before this one touches the same elements as it does, whatever the items.
bool repeatsEarlier(const Job& job, const Operand& operand);

/// The container whose distribution a job follows: the first that can lead, or else the
/// first of all. Null if there is none.
const Operand* leadOperand(const Job& job);

/// The context of the job's worker or containers, or else the global one.
Runtime& runtimeOf(const Job& job);

/// About how many bytes `device` needs from the host before it can read `range`.
std::size_t bytesToUpload(Mirror& mirror, Range range, Memory device);

/// Decides how a job runs. It reads the state of the mirrors and devices, and changes none of it.
/// Of an operand it knows only the mode, and what the pattern says. It needs the context's lock.
class Scheduler {
 public:
  /// If `only` is set, that device or the host does everything. Throws as `checkSizes` does.
  Scheduler(const Job& job, Runtime& runtime, std::optional<Memory> only = {});

  /// The number of items in the job.
  [[nodiscard]] std::size_t total() const { return total_; }
  /// Those of them that are to be done.
  [[nodiscard]] Range items() const { return job_.only.intersect({0, total_}); }
  /// Each working device's part of `items()`. There is at least one, which may then be empty.
  [[nodiscard]] const Parts& parts() const { return parts_; }

  /// The quickest plan that may fit. Throws `OutOfMemory` if not even one item can fit.
  [[nodiscard]] LaunchPlan plan(Dependence dependence) const;
  /// What to try for the rest of a plan whose next round found no room. Throws `OutOfMemory` if
  /// there is nothing left to try.
  [[nodiscard]] LaunchPlan fallBack(LaunchPlan failed) const;

 private:
  /// Which of the ranges that a part touches are meant.
  enum class Counted : std::uint8_t {
    toAllocate,  ///< Those that are not in one allocation.
    toHold,      ///< Those too that are, unless it is held already.
  };

  void split();
  /// Splits the items as `lead` is distributed, and returns among how many devices that is.
  int splitAs(const Operand* lead);
  [[nodiscard]] LaunchPlan planFor(Strategy strategy, bool inOrder,
                                   std::size_t chunkLength = 0) const;
  [[nodiscard]] LaunchPlan planParts(bool inOrder) const;
  [[nodiscard]] LaunchPlan streamed(LaunchPlan plan) const;
  [[nodiscard]] bool mayFit(const Parts& parts) const;
  [[nodiscard]] bool isCrowdedOut(const Part& part) const;
  [[nodiscard]] bool hasRoomForChunks(const Part& part) const;
  [[nodiscard]] bool fitsAlone(const Part& part) const;
  [[nodiscard]] std::size_t bytesOf(const Part& part, Counted counted) const;
  [[nodiscard]] Footprint bytesOfChunks(Memory device) const;
  [[nodiscard]] std::size_t chunkLengthToOverlap() const;

  const Job& job_;
  Runtime& runtime_;
  const bool isOnHost_;
  const bool hasChoice_;  // of devices
  const std::size_t total_;
  const std::size_t allBytes_;  // of the operands: a quick bound on what any part needs
  Parts parts_;
};

}  // namespace mirrored::detail
