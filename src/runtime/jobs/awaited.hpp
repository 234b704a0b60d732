#pragma once

#include "runtime/jobs/executor.hpp"

namespace mirrored::detail {

/// Runs an awaited map if it can, and blocks for its `Receipt`.
void issueAwaited(Executor& executor, const KernelRef& kernel);

}  // namespace mirrored::detail
