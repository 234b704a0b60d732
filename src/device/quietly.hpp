#pragma once

#include <concepts>
#include <exception>

#include "device/thread_scope.hpp"

namespace mirrored::detail {

/// While one lives, an error in this thread would not reach the user.
using Quiet = ThreadScope<struct QuietTag>;

/// Runs a clean-up step for a destructor and tells whether it worked. A failed device keeps its
/// error, so the next call that may throw reports it; at exit, CUDA may already be gone.
template <std::invocable Step>
bool quietly(Step step) noexcept {
  const Quiet quiet;
  try {
    step();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace mirrored::detail
