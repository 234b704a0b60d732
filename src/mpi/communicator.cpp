#include "device/environment.hpp"
#include "device_pointers.hpp"
#include "mirrored/device/message.hpp"
#include "mpi_team.hpp"

namespace mirrored {

namespace detail {
namespace {

std::shared_ptr<Team> makeTeam(MPI_Comm comm) {
  std::shared_ptr<OwnComm> own = OwnComm::of(comm);
  static const Context context = Context::ofProcess(firstRankOnNode());
  return std::make_shared<MpiTeam>(std::move(own), context);
}

}  // namespace

MpiTeam::MpiTeam(std::shared_ptr<OwnComm> comm, const Context& context)
    : comm(std::move(comm)),
      context(context),
      passesDevicePointers(!isSwitchedOn("MIRRORED_STAGE_HALOS") &&
                           Parcel::canBeOnDevice(context) && mpiTakesDevicePointers()) {}

void agree(const Communicator& communicator, const Signature& signature,
           const std::function<void()>& prepare) {
  Agreement(*mpiTeamOf(communicator).comm, signature).settle(failureOf(prepare));
}

void checkRank(const char* operation, const Communicator& communicator, int rank) {
  if (rank < 0 || rank >= communicator.size()) {
    refuse(operation, "there is no rank ", rank, " among ", communicator.size());
  }
}

}  // namespace detail

Communicator::Communicator(MPI_Comm comm) : team_(detail::makeTeam(comm)) {}

Communicator::Communicator(MPI_Comm comm, const Context& context)
    : team_(std::make_shared<detail::MpiTeam>(detail::OwnComm::of(comm), context)) {}

int Communicator::rank() const { return detail::mpiTeamOf(*this).comm->rank; }

int Communicator::size() const { return detail::mpiTeamOf(*this).comm->size; }

Context Communicator::context() const { return detail::mpiTeamOf(*this).context; }

bool Communicator::passesDevicePointers() const {
  return detail::mpiTeamOf(*this).passesDevicePointers;
}

}  // namespace mirrored
