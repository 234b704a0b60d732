#pragma once

#include "mirrored/mpi/collectives.hpp"
#include "own_comm.hpp"

namespace mirrored::detail {

/// Runs `step`, and returns what it threw.
template <std::invocable Step>
std::exception_ptr failureOf(const Step& step) noexcept {
  try {
    step();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

/// One small collective, after which every rank throws if any has a `failure` or another signature.
void settle(OwnComm& comm, const Signature& signature, std::exception_ptr failure);

/// Throws the failure of a call that the ranks have begun, and keeps it for the next agreement.
[[noreturn]] void throwLateFailure(OwnComm& comm, const char* operation,
                                   const std::exception_ptr& failure);

/// Runs what follows an agreement. If that throws, the next agreement fails on every rank.
template <std::invocable Step>
void afterAgreement(OwnComm& comm, const char* operation, const Step& step) {
  if (comm.size == 1) return step();
  if (const std::exception_ptr failure = failureOf(step))
    throwLateFailure(comm, operation, failure);
}

}  // namespace mirrored::detail
