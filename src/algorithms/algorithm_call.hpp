#pragma once

#include <utility>

#include "mirrored/algorithms/steps.hpp"
#include "mirrored/runtime/team.hpp"
#include "runtime/jobs/launch_plan.hpp"
#include "runtime/patterns/whole.hpp"
#include "runtime/runtime.hpp"

namespace mirrored::detail {

/// Cuts a part into equal slabs of at most `length` items, and appends them.
void appendSlabs(std::vector<Part>& slabs, const Part& part, std::size_t length);

/// Has work on an array follow parts that cover it.
void distributeAs(Storage& array, std::span<const Part> parts);

/// One call of an algorithm that is made of several jobs. It keeps the promises about errors for
/// all of them together.
class AlgorithmCall {
 public:
  /// `inputs` has the call's name. There is at least one of `outputs`.
  AlgorithmCall(const Job& inputs, std::span<const Operand> outputs);

  const char* const name;
  Runtime& runtime;

  /// Null unless an operand is distributed.
  [[nodiscard]] Team* team() const { return team_; }

  /// Checks that the operands can be used, and runs `steps`. If memory runs out it throws
  /// `OutOfMemory` until an output has been written, and `DeviceError` from then on.
  void run(const std::function<void()>& steps);
  /// Runs a job that writes one of the user's containers.
  void write(const std::function<void()>& job);
  /// The same for one that may do nothing, and returns whether it has run.
  bool tryWrite(const std::function<bool()>& job);
  /// Over MPI, comes before a rank's first write: all ranks agree, and from then on any may write.
  void agreeToWrite();

  /// A job of this call. If a `worker` is given, that does all of it.
  [[nodiscard]] Job jobOver(std::span<const Operand> operands,
                            std::optional<Memory> worker = {}) const;
  /// Has `step` run a job of one kernel on `worker`. The operands are made by `allOf`.
  void runOn(Memory worker, std::vector<Operand> operands, const Step<>& step) const;

  /// How a job over these operands would be split. The only part may be the host's.
  [[nodiscard]] std::vector<Part> partsOf(std::span<const Operand> operands) const;
  /// The bytes that a worker can make room for; or, if it is sure to have them, at least `wanted`.
  [[nodiscard]] std::size_t roomOn(Memory worker, std::size_t wanted) const;

  /// False if it is sure to have no room for `bytes`. It does not ask the device.
  [[nodiscard]] bool mayHaveRoom(Memory worker, std::size_t bytes) const;

 private:
  void checkOperands() const;

  std::vector<Operand> operands_;
  const bool hasGpuCode_;
  Team* team_;
  bool hasWritten_ = false;
};

}  // namespace mirrored::detail
