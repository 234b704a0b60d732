#pragma once

#include "mirrored/runtime/job.hpp"

// A job over containers that several processes share goes to their `Team`. That makes a job of
// this process's block, with a `Frame`, and runs it with the functions here. The values of
// subtrees that they take and give are in the host's memory.

namespace mirrored::detail {

/// The processes that share a container. The members are the counterparts of those in job.hpp.
class Team {
 public:
  virtual void map(const Job& job, const KernelRef& kernel) = 0;
  /// With no `result`, the job has an operand for it.
  virtual void reduce(const Job& job, const TreeKernels& kernels, void* result) = 0;
  virtual void scan(const Job& job, const TreeKernels& kernels, const KernelRef& scan) = 0;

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

/// Throws `std::invalid_argument` unless the operands agree in size and shape, and the radius is
/// sensible. Returns the number of items.
std::size_t checkSizes(const Job& job);

/// Throws `AccessConflict` if an open view or a kept pointer stands in the way of an operand.
void checkAccess(const char* operation, const Operand& operand);

/// Throws what running the job would throw before it starts. It may allocate, but runs nothing.
void checkJob(const Job& job, const KernelRef& kernel);

/// Reduces a block that has no output to the values of its `subtrees`, and waits for them.
void reduceBlock(const Job& job, const TreeKernels& kernels, std::byte* subtrees);

/// Scans a block, given the values of the subtrees `before` it and of its `own`, which it changes.
void scanBlock(const Job& job, const TreeKernels& kernels, const KernelRef& scan, std::byte* before,
               std::byte* own);

/// Runs `kernels.combine` so that it gives the bits of the job's devices, and waits for it.
/// `part.stack` has room for `mostSubtrees` values, and `part.result` for `resultBytes`.
void combineNow(const Job& job, const TreeKernels& kernels, const Launch& part,
                std::size_t resultBytes = 0);

}  // namespace mirrored::detail
