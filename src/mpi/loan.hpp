#pragma once

#include "agreement.hpp"
#include "coherence/planner.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {

/// A standing order between ranks for runs of a shared array, from one rank's side: what it wants
/// of the others, and what they want of it. It is kept with the rank's block, so that later calls
/// send no requests, and send values only after a write.
class Loan {
 public:
  /// The values of sorted `wanted` runs of a shared operand, one after another; null if there are
  /// none. `reader` is as in `pack`. Collective.
  static std::shared_ptr<Storage> borrow(Agreement& agreement, const Operand& shared,
                                         std::span<const Range> wanted, Memory reader);

  /// Tells the owners of the runs, and learns what others want. Collective.
  Loan(const OwnComm& comm, const Operand& shared, std::span<const Range> wanted);

 private:
  /// Runs of this rank's block that another wants.
  struct Order {
    int rank;
    std::vector<Range> runs;
    std::shared_ptr<Storage> values{};
  };

  [[nodiscard]] bool isFor(const Operand& shared, const Version& now,
                           std::span<const Range> wanted) const;
  void exchangeRequests(const OwnComm& comm, const Exchange& requests);
  void packOwn(const Operand& shared, Memory reader, const char* operation);
  void deliver(Agreement& agreement, const Operand& shared, Memory reader);

  const std::vector<Range> wanted_;
  const Range block_;
  const std::size_t sharedSize_;
  Exchange receives_;  // by their places among the values
  std::vector<Order> orders_;
  std::shared_ptr<Storage> values_;
  std::uint64_t array_ = 0;
  std::optional<std::uint64_t> deliveredWrites_;
};

}  // namespace mirrored::detail
