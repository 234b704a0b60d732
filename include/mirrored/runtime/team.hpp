#pragma once

#include "mirrored/runtime/job.hpp"

namespace mirrored::detail {

/// The processes that share a container. A job with such an operand goes to them.
class Team {
 public:
  /// As `runJob`, but collective: every process of the team does its part of `job`.
  virtual void run(const Job& job, const Kernels& kernels) = 0;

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
