#include "rank_job.hpp"

#include "mirrored/containers/grid.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

bool isShared(const Operand& operand) { return operand.team != nullptr; }

std::size_t rowCount(const Operand& whole) {
  return whole.shape.rank == 0 ? whole.range.size() : whole.shape.extents[0];
}

/// This rank's part of a shared operand, in units of which the whole has `total`.
Range ownPart(const Operand& whole, std::size_t total) {
  const std::size_t rows = whole.rows->total();
  return whole.rows->part(mpiTeamOf(whole).comm->rank).scaled(rows == 0 ? 0 : total / rows);
}

/// `own` are this rank's items, as the `first` shared operand gives them.
void checkShared(const char* name, const Operand& operand, const Operand& first, Range own) {
  if (operand.mode == Mode::combine) {
    refuse(name, "the output must be an ordinary container, which every rank then has");
  }
  const MpiTeam& team = mpiTeamOf(operand);
  if (team.comm != mpiTeamOf(first).comm)
    refuse(name, "the operands belong to different communicators");
  const Range elements = own.scaled(operand.itemLength);
  const bool hasSameRows = rowCount(operand) == rowCount(first);
  if (hasSameRows) checkSize(name, "the local block", operand.storage->size, elements.size());
  if (!hasSameRows || ownPart(operand, operand.range.size()) != elements) {
    refuse(name, "the operands are split differently, into ", first.rows->total(), " and ",
           operand.rows->total(), " rows");
  }
  if (operand.storage->context() != team.context) {
    refuse(name, "the local block has left its communicator's context");
  }
}

}  // namespace

const Operand& firstShared(const Job& whole) {
  return *std::ranges::find_if(whole.operands, isShared);
}

std::size_t elementsPerRow(const Operand& whole) { return rowLengthOf(whole.shape); }

Signature signatureOf(const Job& whole, std::size_t partialBytes) {
  const Operand* model = &firstShared(whole);
  Halo halo;
  for (const Operand& operand : whole.operands) {
    const std::optional<Halo> far = operand.pattern->farHalo();
    if (far) halo = *far;
    if (far && isShared(operand)) model = &operand;
  }
  return {whole.name,  model->range.size(), model->shape, model->storage->elementSize,
          halo.radius, partialBytes,        halo.wraps};
}

void checkAccess(const char* operation, const Operand& local) {
  const Lock lock = local.storage->mirror().runtime().lock();
  checkUse(operation, local);
}

Touched RankPattern::touchedBy(const Operand& local, Range items, std::size_t total) const {
  const Range own = whole_.touchedBy(items, total).items.intersect(own_);
  if (own.empty()) return {};
  return {own, Range{own.begin - own_.begin, own.end - own_.begin}.scaled(local.itemLength)};
}

RankJob::RankJob(const Job& whole)
    : total_(checkSizes(whole)),
      operands_(whole.operands.begin(), whole.operands.end()),
      job_(whole) {
  const Operand& first = firstShared(whole);
  job_.operands = operands_;
  job_.only = ownPart(first, total_);
  for (Operand& operand : operands_) {
    if (isShared(operand)) {
      checkShared(whole.name, operand, first, items());
      operand.pattern = &patterns_.emplace_back(operand, items());
      operand.range = {0, operand.storage->size};
      operand.team = nullptr;
    } else if (operand.storage != nullptr && operand.length()) {
      refuse(whole.name, "distributed and ordinary containers are mixed; use local() or whole()");
    }
  }
}

}  // namespace mirrored::detail
