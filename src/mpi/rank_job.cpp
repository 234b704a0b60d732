#include "rank_job.hpp"

#include "mirrored/device/message.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/inspector.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

bool isShared(const Operand& operand) { return operand.team != nullptr; }

bool isDirect(const Operand& operand) { return !operand.pattern->isIndirect(); }

/// A rank's part of a shared operand, in units of which the whole has `total`.
Range partOf(const Operand& whole, int rank, std::size_t total) {
  const std::size_t rows = whole.rows->total();
  return whole.rows->part(rank).scaled(rows == 0 ? 0 : total / rows);
}

/// The first shared operand that goes item for item, or else a window's, or else any.
const Operand& leadAmongRanks(const Job& whole) {
  return *std::ranges::max_element(whole.operands, {}, [](const Operand& operand) {
    if (!isShared(operand) || !isDirect(operand)) return isShared(operand) ? 1 : 0;
    return operand.pattern->isItemForItem() ? 3 : 2;
  });
}

}  // namespace

const Operand& firstShared(const Job& whole) {
  return *std::ranges::find_if(whole.operands, isShared);
}

std::size_t elementsPerRow(const Operand& whole) {
  return whole.rows->total() == 0 ? 0 : whole.range.size() / whole.rows->total();
}

Range ownBlockOf(const Operand& whole) {
  return partOf(whole, mpiTeamOf(whole).comm->rank, whole.range.size());
}

void addToHash(std::size_t& hash, std::initializer_list<std::size_t> numbers) {
  for (const std::size_t number : numbers) hash = (hash ^ number) * 0x100000001B3U + 1;
}

Signature signatureOf(const Job& whole, std::size_t partialBytes) {
  const Operand* model = &firstShared(whole);
  Halo halo;
  std::size_t inputs = 0;
  for (const Operand& operand : whole.operands) {
    if (!isShared(operand) || (isDirect(operand) && operand.pattern->isItemForItem())) continue;
    if (const std::optional<Halo> far = operand.pattern->farHalo()) {
      halo = *far;
      model = &operand;
    }
    addToHash(inputs,
              {operand.range.size(), operand.storage->elementSize, halo.radius, halo.variant});
  }
  return {.name = whole.name,
          .size = model->range.size(),
          .shape = model->shape,
          .elementSize = model->storage->elementSize,
          .radius = halo.radius,
          .partialBytes = partialBytes,
          .wraps = halo.wraps,
          .inputs = inputs};
}

void checkAccess(const char* operation, const Operand& local) {
  const Lock lock = local.storage->mirror().runtime().lock();
  checkUse(operation, local);
}

void checkNotMixed(const char* operation, const Operand& operand) {
  if (!isShared(operand) && operand.storage != nullptr && operand.length())
    refuse(operation, "distributed and ordinary containers are mixed; use local() or whole()");
}

void makeLocal(Operand& operand, const AccessPattern& pattern) {
  operand.pattern = &pattern;
  operand.range = {0, operand.storage->size};
  operand.team = nullptr;
}

// Where the block cuts them off, they are a window's rows, whose items are elements.
Touched RankPattern::touchedBy(const Operand& /*local*/, Range items) const {
  const Touched whole = whole_.touchedBy(items);
  Range own = whole.elements.intersect(own_);
  if (far_ != nullptr) own = own.hull(far_->touchedBy(items).elements.intersect(own_));
  if (own.empty()) return {};
  return {own == whole.elements ? whole.items : own, own.countedFrom(own_.begin)};
}

RankJob::RankJob(const Job& whole)
    : total_(checkSizes(whole)),
      lead_(leadAmongRanks(whole)),
      operands_(whole.operands.begin(), whole.operands.end()),
      job_(whole) {
  job_.operands = operands_;
  job_.only = itemsOf(mpiTeamOf(lead_).comm->rank);
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    Operand& operand = operands_[k];
    checkNotMixed(whole.name, operand);
    if (!isShared(operand)) continue;
    checkShared(operand);
    if (isDirect(operand)) {
      makeLocal(operand, patterns_.try_emplace(k, operand).first->second);
    } else {
      makeLocal(operand, *operand.pattern);
    }
  }
}

void RankJob::checkShared(const Operand& operand) const {
  const char* const name = job_.name;
  if (operand.mode == Mode::combine) {
    refuse(name, "the output must be an ordinary container, which every rank then has");
  }
  const MpiTeam& team = mpiTeamOf(operand);
  if (team.comm != mpiTeamOf(lead_).comm)
    refuse(name, "the operands belong to different communicators");
  const Range own = ownBlockOf(operand);
  if (isDirect(operand) && operand.pattern->isItemForItem() &&
      (operand.rows->total() != lead_.rows->total() || own != operand.positionsOf(items()))) {
    refuse(name, "the operands are split differently, into ", lead_.rows->total(), " and ",
           operand.rows->total(), " rows");
  }
  checkSize(name, "the local block", operand.storage->size, own.size());
  if (operand.storage->context() != team.context) {
    refuse(name, "the local block has left its communicator's context");
  }
}

Range RankJob::itemsOf(int rank) const {
  const int ranks = mpiTeamOf(lead_).comm->size;
  if (!isDirect(lead_) || total_ == 0) return Partition::even(total_, ranks).part(rank);
  if (lead_.pattern->isItemForItem()) return partOf(lead_, rank, total_);
  const Range block = partOf(lead_, rank, lead_.range.size());
  return {lead_.pattern->itemAt(lead_, block.begin), lead_.pattern->itemAt(lead_, block.end)};
}

void RankJob::localize(Lender& lender) const {
  for (const Operand& operand : operands_) {
    if (Inspector* const inspector = operand.pattern->inspector())
      inspector->localize(operand.positionsOf(items()), lender);
  }
}

// The rank's own far rows then have no operand left, and join the near ones.
void RankJob::replaceFarRows(std::size_t number, const Operand& ghosts) {
  patterns_.at(number - 1).absorb(patterns_.at(number));
  operands_[number] = ghosts;
}

}  // namespace mirrored::detail
