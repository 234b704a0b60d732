#pragma once

#include "algorithms/algorithm_call.hpp"
#include "mirrored/algorithms/key_runs.hpp"

namespace mirrored::detail {

/// One key and one value for each run, as drafts.
struct ReducedRuns {
  std::shared_ptr<Storage> keys;
  std::shared_ptr<Storage> values;
};

/// Blocks until the reduction of the runs of `inputs` is queued, into drafts of `keys` and
/// `values`. Work on the drafted keys follows the runs. About `expected` runs are likely; 0 if
/// nobody knows.
ReducedRuns reduceRunsOf(const AlgorithmCall& call, std::span<const Operand> inputs, Storage& keys,
                         Storage& values, std::size_t expected, const RunSteps& steps);

}  // namespace mirrored::detail
