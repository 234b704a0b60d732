#include "rank_lender.hpp"

#include "loan.hpp"
#include "runtime/jobs/inspector.hpp"
#include "runtime/runtime.hpp"

namespace mirrored::detail {

Worker RankLender::worker() const {
  Runtime& runtime = team_.context.runtime();
  return {&runtime, runtime.sharesHost() ? kHost : 0};
}

// The near and far rows of a window are borrowed together: what is far for some positions can be
// near for all of them.
void RankLender::localize(std::span<Operand> operands, Range positions) {
  for (std::size_t k = 0; k < operands.size(); ++k) {
    Operand& operand = operands[k];
    checkNotMixed(agreement_.operation(), operand);
    if (Inspector* const inspector = operand.pattern->inspector())
      inspector->localize(positions, *this);
    if (operand.team == nullptr) continue;
    if (operand.pattern->isIndirect()) {
      makeLocal(operand, *operand.pattern);
    } else {
      const bool hasFarRows = k + 1 < operands.size() && operands[k + 1].pattern->farHalo();
      localizeTogether(operands.subspan(k, hasFarRows ? 2 : 1), positions);
      if (hasFarRows) ++k;
    }
  }
}

void RankLender::localizeTogether(std::span<Operand> ofOneArray, Range positions) {
  const Operand shared = ofOneArray.front();
  std::vector<Range> runs;
  for (const Operand& operand : ofOneArray) {
    const Range run = operand.touchedBy(positions).elements;
    if (!run.empty()) runs.push_back(run);
  }
  std::ranges::sort(runs, {}, &Range::begin);
  if (!runs.empty() && ownBlockOf(shared).contains(hullOf(runs))) runs.clear();
  const std::shared_ptr<Storage> values = borrow(shared, runs);
  for (Operand& operand : ofOneArray) {
    if (runs.empty()) {
      makeLocal(operand, inBlock_.emplace_back(operand));
    } else {
      makeLocal(operand, borrowed_.emplace_back(operand, runs, values));
    }
  }
}

std::shared_ptr<Storage> RankLender::borrow(const Operand& shared, std::span<const Range> runs) {
  checkAccess(agreement_.operation(), {shared.storage, {0, shared.storage->size}});
  return Loan::borrow(agreement_, shared, runs, worker().memory);
}

Touched RankLender::BorrowedRuns::touchedBy(const Operand& /*local*/, Range items) const {
  const Touched whole = whole_.touchedBy(items);
  if (whole.elements.empty()) return {};
  const bool isInFirst = runs_.front().contains(whole.elements);
  const Range within = whole.elements.countedFrom((isInFirst ? runs_.front() : runs_.back()).begin);
  return {whole.items, within.shifted(isInFirst ? 0 : runs_.front().size()), values_.get()};
}

}  // namespace mirrored::detail
