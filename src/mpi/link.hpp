#pragma once

#include <exception>

#include "mirrored/mpi/communicator.hpp"

namespace mirrored::detail {

/// Throws `MpiError` unless `code` is success.
void checkMpi(int code, const char* call);
/// Throws `MpiError` unless MPI has been initialised, and not finalised.
void checkMpiRuns(const char* operation);

/// The library's duplicate of a user's communicator.
class Link {
 public:
  /// The one that is kept as an attribute of `user`. Collective if there is none yet.
  static std::shared_ptr<Link> of(MPI_Comm user);

  explicit Link(MPI_Comm user);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  /// A failure of this rank after the last agreement, of which the next tells the others.
  std::exception_ptr unreported;
};

/// `rankOnNode` in the first communicator that got a link.
int firstRankOnNode();

}  // namespace mirrored::detail
