#pragma once

#include <optional>

#include "runtime/runtime.hpp"

// When a job of a CUDA context has to run on the host, and how the user is told.

namespace mirrored::detail {

/// Whether the user's functions hold a pointer into a device's memory, which the host cannot
/// follow.
bool holdsDeviceAddress(Runtime& runtime, const UserCode& code);

/// Why the job cannot run on its context's GPUs; nothing if it can, or if there are none.
std::optional<Waste> whyNotOnGpu(Runtime& runtime, const Job& job, const KernelRef& kernel);

/// Says on stderr that a job runs on the host, once in a process for each `reason`.
void announceHostRun(const char* operation, Waste reason);

}  // namespace mirrored::detail
