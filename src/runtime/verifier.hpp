#pragma once

#include <list>
#include <memory>

#include "runtime/sample.hpp"

namespace mirrored::detail {

/// Holds the samples that `MIRRORED_VERIFY` has taken of a context's skeletons until the devices'
/// values have arrived. A wrong one is reported once. Everything here needs the context's lock.
class Verifier {
 public:
  /// A number that differs for each skeleton call.
  std::size_t nextTurn() { return turns_++; }

  void add(std::unique_ptr<Sample> sample) { waiting_.push_back(std::move(sample)); }

  /// Throws `WrongResult` if a sample that has arrived is wrong. It waits for nothing.
  void checkArrived();

  /// The same after waiting for all of them.
  void checkAll();

  /// The same for a caller that must not throw: it prints to stderr.
  void printDifferences() noexcept;

 private:
  std::list<std::unique_ptr<Sample>> waiting_;  // oldest first
  std::size_t turns_ = 0;
};

}  // namespace mirrored::detail
