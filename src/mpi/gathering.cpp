#include <cstring>

#include "halo_exchange.hpp"
#include "messages.hpp"
#include "rank_job.hpp"
#include "runtime/jobs/checks.hpp"

namespace mirrored::detail {
namespace {

/// Rows in the host's memory, of which `first` is at `data`.
template <class Byte>
  requires std::same_as<std::remove_const_t<Byte>, std::byte>
struct HostRows {
  Byte* data;
  std::size_t first;
};

/// The transfers that bring every rank's part to `root`.
Exchange planGather(const Operand& whole, int root) {
  return planFetch(*whole.rows, {0, whole.rows->total()}, root);
}

std::size_t firstOwnRow(const Operand& whole) {
  return whole.rows->part(mpiTeamOf(whole).comm->rank).begin;
}

/// Does this rank's side of an exchange of the rows of `whole`, and blocks for it.
void carryOut(Exchange exchange, const Operand& whole, HostRows<const std::byte> from,
              HostRows<std::byte> to) {
  const OwnComm& comm = *mpiTeamOf(whole).comm;
  const std::size_t rowBytes = elementsPerRow(whole) * whole.storage->elementSize;
  if (rowBytes == 0) return;
  const auto source = [&](std::size_t row) { return from.data + (row - from.first) * rowBytes; };
  const auto target = [&](std::size_t row) { return to.data + (row - to.first) * rowBytes; };
  const bool keepsOwn = std::erase_if(exchange, [&](const Transfer& transfer) {
                          return transfer.from == comm.rank && transfer.to == comm.rank;
                        }) != 0;
  Messages messages(comm);
  messages.receive(exchange, rowBytes, target);
  messages.send(exchange, rowBytes, source);
  // A container may be scattered from its own part, so the two may overlap.
  const Range own = whole.rows->part(comm.rank);
  if (keepsOwn) std::memmove(target(own.begin), source(own.begin), own.size() * rowBytes);
  messages.finish();
}

}  // namespace

void checkLocalPart(const char* operation, const Operand& whole) {
  const RankJob local({operation, {&whole, 1}, false});
  checkAccess(operation, local.job().operands.front());
}

void checkSameExtents(const char* operation, const Operand& a, const Operand& b) {
  checkSizes({operation, std::array{a, b}, false});
}

void scatterParts(const Operand& whole, const void* all, void* part, int root) {
  Exchange exchange = planGather(whole, root);
  for (Transfer& transfer : exchange) std::swap(transfer.from, transfer.to);
  carryOut(std::move(exchange), whole, {static_cast<const std::byte*>(all), 0},
           {static_cast<std::byte*>(part), firstOwnRow(whole)});
}

// MPI's broadcast takes far fewer messages than one from each rank to each.
void gatherParts(const Operand& whole, const void* part, void* all, int root) {
  const int collector = root == kEveryRank ? 0 : root;
  auto* const bytes = static_cast<std::byte*>(all);
  carryOut(planGather(whole, collector), whole,
           {static_cast<const std::byte*>(part), firstOwnRow(whole)}, {bytes, 0});
  if (root != kEveryRank) return;
  const OwnComm& comm = *mpiTeamOf(whole).comm;
  forEachPiece(whole.range.size() * whole.storage->elementSize, [&](std::size_t offset, int count) {
    checkMpi(MPI_Bcast(bytes + offset, count, MPI_BYTE, collector, comm.handle), "MPI_Bcast");
  });
}

}  // namespace mirrored::detail
