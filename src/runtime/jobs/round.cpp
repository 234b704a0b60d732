#include "runtime/jobs/round.hpp"

#include "runtime/jobs/checks.hpp"

namespace mirrored::detail {

Round::Round(Executor& executor, const LaunchPlan& plan, std::span<const Part> parts)
    : executor_(executor), parts_(parts), access_(executor.job().name) {
  const std::span<const Operand> operands = executor.job().operands;
  for (const Part& part : parts) {
    Stream& work = executor.runtime().device(part.device).backend.stream(Lane::work);
    for (const Operand& operand : operands) add(operand, part, plan, work);
  }
}

// Otherwise the device takes over the gaps as well, which costs their bytes but one record. Two
// outputs that each took the other's elements for gaps would lose them.
bool Round::recordsRuns(const Operand& output, const Region& box, const Part& part) const {
  if (parts_.size() > 1 && sharesGaps(executor_.job(), output)) return true;
  const Range positions = output.positionsOf(part.items);
  return box.isSparse(positions) &&
         !output.storage->mirror().validity().allOf(box.hullOf(positions), [&](Range, Holders all) {
           return all == Holders::only(part.device);
         });
}

void Round::add(const Operand& operand, const Part& part, const LaunchPlan& plan, Stream& work) {
  const auto [items, elements, storage, gap] = operand.touchedBy(part.items);
  operands_.push_back({nullptr, items, gap});
  if (storage == nullptr || (operand.mode == Mode::combine && !isEverything(part))) {
    access_.add({});
    return;
  }
  Need need{.mirror = &storage->mirror(),
            .device = part.device,
            .range = elements,
            .access = operand.access(),
            .stream = &work,
            .welcome = plan.strategy == Strategy::streamed ? Range{} : elements,
            .isReplica = plan.strategy == Strategy::replicated && &part != parts_.data()};
  if (operand.mode == Mode::update) {
    const std::optional<Region> box = operand.pattern->region(operand);
    if (box && recordsRuns(operand, *box, part)) {
      need.access = Access::write;
      need.written = runs_.emplace_back(box->runsOf(operand.positionsOf(part.items)));
    } else if (const Scattered some = operand.pattern->scattered(); !some.runs.empty()) {
      need.access = some.needsOldValues ? Access::readWrite : Access::write;
      need.written = some.runs;
    }
  } else if (plan.margin != 0 && !need.welcome.empty() && operand.mode == Mode::write &&
             operand.pattern->isItemForItem()) {
    const Range wide{part.items.begin - std::min(part.items.begin, plan.margin),
                     std::min(part.items.end + plan.margin, executor_.scheduler().total())};
    need.welcome = operand.touchedBy(wide).elements;
  }
  access_.add(need);
}

void Round::launchOn(const Part& part, const KernelRef& kernel, Launch launch, bool writesOutputs) {
  const std::size_t count = executor_.job().operands.size();
  const std::size_t first = static_cast<std::size_t>(&part - parts_.data()) * count;
  for (std::size_t k = first; k < first + count; ++k) operands_[k].data = access_.data(k);
  launch.items = part.items;
  executor_.launchOn(part.device, kernel, launch, {operands_.data() + first, count});
  if (writesOutputs) executor_.noteOutputWritten();
  const Fence done = executor_.fenceOn(part.device);
  for (std::size_t k = first; k < first + count; ++k) {
    if (writesOutputs || !writes(access_.need(k).access)) access_.commit(k, done);
  }
}

}  // namespace mirrored::detail
