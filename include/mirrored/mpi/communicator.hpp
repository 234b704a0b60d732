#pragma once

#include <mpi.h>

#include <memory>
#include <stdexcept>

#include "mirrored/runtime/team.hpp"

namespace mirrored {

/// An MPI call failed, MPI is not running, or a rank failed in a way that has no other type.
class MpiError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// This process's rank among those of `comm` that share its node. Collective.
int rankOnNode(MPI_Comm comm);

/// A cheap shared handle on the ranks of an `MPI_Comm`, and on this rank's devices. The library's
/// messages go over a duplicate, so they never meet the user's.
///
/// The first one made from an `MPI_Comm` is collective. Throws `MpiError` unless MPI is running,
/// and `std::invalid_argument` for a null or inter-communicator.
class Communicator {
 public:
  /// With the devices of `Context::ofProcess`, for the `rankOnNode` in the first communicator that
  /// this process gave the library.
  Communicator(MPI_Comm comm);
  /// With devices of the user's choice.
  Communicator(MPI_Comm comm, const Context& context);
  /// Shares the ranks and devices. Moving does too, so a handle is never empty.
  Communicator(const Communicator&) = default;
  /// Shares the ranks and devices.
  Communicator& operator=(const Communicator&) = default;

  /// This process's rank.
  [[nodiscard]] int rank() const;
  /// The number of ranks.
  [[nodiscard]] int size() const;
  /// This rank's devices.
  [[nodiscard]] Context context() const;
  /// Whether this rank hands MPI halos in a device's memory: if the MPI library says that it takes
  /// them, the context has one device, and `MIRRORED_STAGE_HALOS=1` is not set. Otherwise they are
  /// staged through the host.
  [[nodiscard]] bool passesDevicePointers() const;

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<detail::Team>& team() const { return team_; }

 private:
  std::shared_ptr<detail::Team> team_;
};

}  // namespace mirrored
