#pragma once

#include <functional>

#include "mirrored/runtime/job.hpp"

// An algorithm is several jobs. Which ones is decided by code that is compiled once, and that is
// handed the typed parts as steps.

namespace mirrored::detail {

/// Runs a job with a kernel that knows the types.
template <class... Settings>
  requires(std::is_copy_constructible_v<Settings> && ...)
using Step = std::function<void(const Job&, Settings...)>;

/// Throws `std::invalid_argument` if an operand is distributed.
void refuseShared(const Job& job);

/// The number of items in a job. Throws the same, and if its operands differ in size.
std::size_t countOfLocal(const Job& job);

/// Throws `std::invalid_argument` if `output` shares an element with any of the `others`.
void refuseOverlap(const char* operation, const Operand& output, std::span<const Operand> others);

}  // namespace mirrored::detail
