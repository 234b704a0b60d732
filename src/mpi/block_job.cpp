#include "block_job.hpp"

#include "mirrored/containers/grid.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

bool isShared(const Operand& operand) { return operand.team != nullptr; }

void checkShared(const char* name, const Operand& operand, const Operand& first) {
  if (operand.reach == Reach::result) {
    refuse(name, "the output must be an ordinary container, which every rank then has");
  }
  const MpiTeam& ranks = mpiTeamOf(operand);
  if (ranks.comm != mpiTeamOf(first).comm)
    refuse(name, "the operands belong to different communicators");
  const Layout layout = layoutOf(operand);
  if (layout.rows != layoutOf(first).rows) {
    refuse(name, "the operands are split differently, into ", layoutOf(first).rows, " and ",
           layout.rows, " rows");
  }
  const std::size_t own =
      layout.rowsOf(ranks.comm->rank, ranks.comm->size).size() * layout.rowLength;
  checkSize(name, "the local block", operand.storage->size, own);
  if (operand.storage->context() != ranks.context) {
    refuse(name, "the local block has left its communicator's context");
  }
}

}  // namespace

const Operand& firstShared(const Job& whole) {
  return *std::ranges::find_if(whole.operands, isShared);
}

Layout layoutOf(const Operand& whole) {
  if (whole.shape.rank == 0) return {whole.range.size()};
  return {whole.shape.extents[0], rowLengthOf(whole.shape)};
}

Signature signatureOf(const Job& whole, std::size_t partialBytes) {
  const auto halo = std::ranges::find(whole.operands, Reach::halo, &Operand::reach);
  const Operand& lead =
      halo != whole.operands.end() && isShared(*halo) ? *halo : firstShared(whole);
  return {whole.name,
          lead.range.size(),
          lead.shape,
          lead.storage->elementSize,
          whole.radius,
          partialBytes,
          whole.operands.back().reach == Reach::wrapped};
}

BlockJob::BlockJob(const Job& whole)
    : operands(whole.operands.begin(), whole.operands.end()),
      total(checkSizes(whole)),
      whole_(whole) {
  const Operand& first = firstShared(whole);
  const OwnComm& comm = *mpiTeamOf(first).comm;
  const Layout layout = layoutOf(first);
  const Range rows = layout.rowsOf(comm.rank, comm.size);
  items = rows.scaled(layout.rows == 0 ? 0 : total / layout.rows);

  for (Operand& operand : operands) {
    if (isShared(operand)) {
      checkShared(whole.name, operand, first);
      if (operand.shape.rank != 0) operand.shape.extents[0] = rows.size();
    } else if (operand.reach == Reach::whole || operand.reach == Reach::result) {
      continue;
    } else if (operand.storage != nullptr) {
      refuse(whole.name, "distributed and ordinary containers are mixed; use local() or whole()");
    } else {
      operand.shape = {};
    }
    operand.range = {0, items.size() * operand.itemLength};
    operand.team = nullptr;
  }
}

Job BlockJob::alone() const {
  Job job = whole_;
  job.operands = operands;
  return job;
}

Job BlockJob::job() const {
  Job job = alone();
  job.frame = {items.begin, total};
  return job;
}

}  // namespace mirrored::detail
