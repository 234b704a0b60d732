#pragma once

#include <optional>

#include "agreement.hpp"
#include "mirrored/runtime/parcel.hpp"

namespace mirrored::detail {

/// What a `Communicator` is a handle on: the team whose processes are the ranks of an `MPI_Comm`.
class MpiTeam final : public Team {
 public:
  MpiTeam(std::shared_ptr<OwnComm> comm, const Context& context);

  const std::shared_ptr<OwnComm> comm;
  const Context context;
  const bool passesDevicePointers;

  void map(const Job& whole, const KernelRef& kernel) override;
  void reduce(const Job& whole, const TreeKernels& kernels, void* result) override;
  void scan(const Job& whole, const TreeKernels& kernels, const KernelRef& scan) override;

  /// Room for halos, which is kept from step to step.
  std::optional<Parcel> outbox;
  std::optional<Parcel> inbox;
};

inline MpiTeam& mpiTeamOf(const Communicator& communicator) {
  return static_cast<MpiTeam&>(*communicator.team());
}
inline MpiTeam& mpiTeamOf(const Operand& operand) { return static_cast<MpiTeam&>(*operand.team); }

}  // namespace mirrored::detail
