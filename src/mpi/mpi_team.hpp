#pragma once

#include <optional>

#include "agreement.hpp"
#include "parcel.hpp"

namespace mirrored::detail {

/// What a `Communicator` is a handle on: the team whose processes are the ranks of an `MPI_Comm`.
class MpiTeam final : public Team {
 public:
  MpiTeam(std::shared_ptr<OwnComm> comm, const Context& context);

  const std::shared_ptr<OwnComm> comm;
  const Context context;
  const bool passesDevicePointers;

  void run(const Job& whole, const Kernels& kernels) override;
  [[nodiscard]] int rank() const override { return comm->rank; }
  [[nodiscard]] Partition split(const Job& whole) const override;
  void together(const Job& call, std::size_t resultBytes,
                const std::function<void()>& steps) override;
  void agree() override { comm->ongoing->settle(nullptr); }
  std::vector<std::size_t> swapCounts(std::span<const std::size_t> counts) override;
  void exchange(const std::byte* from, std::span<const Range> sent, std::byte* to,
                std::span<const Range> received) override;
  void combine(std::span<std::byte> words, std::size_t wordBytes, bool takesMax) override;

  /// Room for halos, which is kept from step to step.
  std::optional<Parcel> outbox;
  std::optional<Parcel> inbox;
};

inline MpiTeam& mpiTeamOf(const Communicator& communicator) {
  return static_cast<MpiTeam&>(*communicator.team());
}
inline MpiTeam& mpiTeamOf(const Operand& operand) { return static_cast<MpiTeam&>(*operand.team); }

}  // namespace mirrored::detail
