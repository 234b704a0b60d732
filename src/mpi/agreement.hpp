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

/// The points in one call at which the ranks make sure that all are content. Each is the same small
/// collective, so a rank that fails between two of them can go straight to the next.
class Agreement {
 public:
  Agreement(OwnComm& comm, const Signature& signature) : comm_(comm), signature_(signature) {}

  [[nodiscard]] OwnComm& comm() const { return comm_; }
  [[nodiscard]] const char* operation() const { return signature_.name; }

  /// Goes on to another step of the same call.
  Agreement& about(const Signature& signature) {
    signature_ = signature;
    return *this;
  }

  /// Throws on every rank if any has a `failure` or another signature, and otherwise returns the
  /// union of their `flags`, of which there are 63. If it has thrown before, so has every rank, and
  /// it only throws `failure`.
  std::uint64_t settle(std::exception_ptr failure, std::uint64_t flags = 0);

 private:
  OwnComm& comm_;
  Signature signature_;
  bool hasThrown_ = false;
};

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
