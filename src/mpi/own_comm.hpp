#pragma once

#include <array>
#include <exception>

#include "mirrored/mpi/communicator.hpp"

namespace mirrored::detail {

/// Throws `MpiError` unless `code` is success.
void checkMpi(int code, const char* call);
/// Throws `MpiError` unless MPI has been initialised, and not finalised.
void checkMpiRuns(const char* operation);

class Agreement;
class Loan;

/// How many loans the ranks can tell apart in one agreement.
inline constexpr std::size_t kLoanSlots = 31;

/// A place for a loan, which has the same number on every rank.
struct LoanSlot {
  std::weak_ptr<Loan> loan;
  std::uint64_t lastUse = 0;
};

/// The library's duplicate of a user's communicator.
class OwnComm {
 public:
  /// The one that is kept as an attribute of `user`. Collective if there is none yet.
  static std::shared_ptr<OwnComm> of(MPI_Comm user);

  explicit OwnComm(MPI_Comm user);
  OwnComm(const OwnComm&) = delete;
  OwnComm& operator=(const OwnComm&) = delete;
  ~OwnComm();

  MPI_Comm handle = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  /// A failure of this rank after the last agreement, of which the next tells the others.
  std::exception_ptr unreported;
  /// Set during a call of several jobs, all of whose agreements are this one's.
  Agreement* ongoing = nullptr;
  std::array<LoanSlot, kLoanSlots> loans;
  std::uint64_t loanUses = 0;
};

/// `rankOnNode` in the first communicator that was duplicated.
int firstRankOnNode();

}  // namespace mirrored::detail
