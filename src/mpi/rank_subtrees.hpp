#pragma once

#include "mirrored/runtime/job.hpp"

// The steps of a reduction or scan on one rank, between which the ranks pass on subtrees. `job` is
// that of the rank's items. The values that these take and give are in the host's memory, and each
// blocks until it has read or written them.

namespace mirrored::detail {

/// Reduces the items of a job that has no output to the values of their `subtrees`.
void reduceToSubtrees(const Job& job, const TreeKernels& tree, std::byte* subtrees);

/// Queues the scan of the job's items, given the values of the subtrees `before` them and of their
/// `own`. It may change both.
void scanFromSubtrees(const Job& job, const Kernels& kernels, std::byte* before, std::byte* own);

/// Runs `tree.combine` so that it gives the bits of the job's devices. `launch.stack` has room for
/// `mostSubtrees` values, and `launch.result` for `resultBytes`.
void combineNow(const Job& job, const TreeKernels& tree, const Launch& launch,
                std::size_t resultBytes = 0);

}  // namespace mirrored::detail
