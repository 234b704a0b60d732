#pragma once

#include <functional>

#include "mirrored/runtime/job.hpp"
#include "mirrored/runtime/partition.hpp"

namespace mirrored::detail {

/// The processes that share a container. A job with such an operand goes to them.
class Team {
 public:
  /// As `runJob`, but collective: every process of the team does its part of `job`.
  virtual void run(const Job& job, const Kernels& kernels) = 0;

  /// This process's number.
  [[nodiscard]] virtual int rank() const = 0;
  /// The items that each process would do of a job. Throws if its operands do not agree.
  [[nodiscard]] virtual Partition split(const Job& job) const = 0;

  /// Runs `steps`, which may run jobs and make the collective calls below. If they throw on one
  /// process, or `call` or `resultBytes` differ between them, it throws on all.
  virtual void together(const Job& call, std::size_t resultBytes,
                        const std::function<void()>& steps) = 0;
  /// Throws if another process has failed so far.
  virtual void agree() = 0;
  /// Tells each process its one of `counts`, and returns what each has told this one.
  virtual std::vector<std::size_t> swapCounts(std::span<const std::size_t> counts) = 0;
  /// Sends each process its range of the bytes `from`, and receives its range of the bytes `to`.
  virtual void exchange(const std::byte* from, std::span<const Range> sent, std::byte* to,
                        std::span<const Range> received) = 0;
  /// Replaces unsigned words of 4 or 8 bytes by their sums over all processes, or their maxima.
  virtual void combine(std::span<std::byte> words, std::size_t wordBytes, bool takesMax) = 0;

 protected:
  ~Team() = default;
};

/// The team of any of the job's operands, or null.
inline Team* teamOf(const Job& job) {
  for (const Operand& operand : job.operands) {
    if (operand.team != nullptr) return operand.team;
  }
  return nullptr;
}

}  // namespace mirrored::detail
