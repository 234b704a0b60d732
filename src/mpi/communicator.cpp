#include "device/environment.hpp"
#include "device_pointers.hpp"
#include "mirrored/device/message.hpp"
#include "ranks.hpp"

namespace mirrored {

namespace detail {
namespace {

std::shared_ptr<Team> makeRanks(MPI_Comm comm) {
  std::shared_ptr<Link> link = Link::of(comm);
  static const Context context = Context::ofProcess(firstRankOnNode());
  return std::make_shared<Ranks>(std::move(link), context);
}

}  // namespace

Ranks::Ranks(std::shared_ptr<Link> link, const Context& context)
    : link(std::move(link)),
      context(context),
      passesDevicePointers(!isSwitchedOn("MIRRORED_STAGE_HALOS") &&
                           Parcel::canBeOnDevice(context) && mpiTakesDevicePointers()) {}

void agree(const Communicator& communicator, const Signature& signature,
           const std::function<void()>& prepare) {
  settle(*ranksOf(communicator).link, signature, failureOf(prepare));
}

void checkRank(const char* operation, const Communicator& communicator, int rank) {
  if (rank < 0 || rank >= communicator.size()) {
    refuse(operation, "there is no rank ", rank, " among ", communicator.size());
  }
}

}  // namespace detail

Communicator::Communicator(MPI_Comm comm) : team_(detail::makeRanks(comm)) {}

Communicator::Communicator(MPI_Comm comm, const Context& context)
    : team_(std::make_shared<detail::Ranks>(detail::Link::of(comm), context)) {}

int Communicator::rank() const { return detail::ranksOf(*this).link->rank; }

int Communicator::size() const { return detail::ranksOf(*this).link->size; }

Context Communicator::context() const { return detail::ranksOf(*this).context; }

bool Communicator::passesDevicePointers() const {
  return detail::ranksOf(*this).passesDevicePointers;
}

}  // namespace mirrored
