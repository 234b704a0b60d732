#include "runtime/jobs/round.hpp"

#include "runtime/jobs/checks.hpp"

namespace mirrored::detail {

Round::Round(Executor& executor, const LaunchPlan& plan, std::span<const Part> parts)
    : executor_(executor), parts_(parts), access_(executor.job().name) {
  const std::span<const Operand> operands = executor.job().operands;
  for (const Part& part : parts) {
    Stream& work = executor.runtime().device(part.device).work;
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

void Round::narrowUpdate(Need& need, const Operand& output, const Part& part) {
  const std::optional<Region> box = output.pattern->region(output);
  if (box && recordsRuns(output, *box, part)) {
    need.access = Access::write;
    need.written = runs_.emplace_back(box->runsOf(output.positionsOf(part.items)));
  } else if (const Scattered some = output.pattern->scattered(); !some.runs.empty()) {
    need.access = some.needsOldValues ? Access::readWrite : Access::write;
    need.written = some.runs;
  }
}

void Round::welcomeMargin(Need& need, const Operand& output, Range items,
                          std::size_t margin) const {
  if (need.welcome.empty() || !output.pattern->isItemForItem()) return;
  const Range wide{items.begin - std::min(items.begin, margin),
                   std::min(items.end + margin, executor_.scheduler().total())};
  need.welcome = output.touchedBy(wide).elements;
}

inline void Round::add(const Operand& operand, const Part& part, const LaunchPlan& plan,
                       Stream& work) {
  const Touched touched = operand.touchedBy(part.items);
  operands_.push_back({nullptr, touched.items, touched.gap});
  const bool isUsed =
      touched.storage != nullptr && (operand.mode != Mode::combine || isEverything(part));
  const Range elements = isUsed ? touched.elements : Range{};
  Need& need =
      access_.add({.mirror = isUsed ? &touched.storage->mirror() : nullptr,
                   .device = part.device,
                   .range = elements,
                   .access = operand.access(),
                   .stream = &work,
                   .welcome = plan.strategy == Strategy::streamed ? Range{} : elements,
                   .isReplica = plan.strategy == Strategy::replicated && &part != parts_.data()});
  if (isUsed && operand.mode == Mode::update) narrowUpdate(need, operand, part);
  if (plan.margin != 0 && operand.mode == Mode::write)
    welcomeMargin(need, operand, part.items, plan.margin);
}

void Round::launchOn(const Part& part, const KernelRef& kernel, Launch& launch,
                     bool writesOutputs) {
  const std::size_t count = executor_.job().operands.size();
  const std::size_t first = static_cast<std::size_t>(&part - parts_.data()) * count;
  for (std::size_t k = first; k < first + count; ++k) {
    Placed& placed = operands_[k];
    placed.data = access_.data(k);
    if (executor_.job().operands[k - first].prefersNewMemory) [[unlikely]] {
      if (std::byte* const next = access_.tryRenew(k))
        placed.old = std::exchange(placed.data, next);
    }
  }
  launch.items = part.items;
  executor_.launchOn(part.device, kernel, launch, {operands_.data() + first, count});
  if (writesOutputs) executor_.noteOutputWritten();
  const Fence done = executor_.fenceOn(part.device);
  for (std::size_t k = first; k < first + count; ++k) {
    if (writesOutputs || !writes(access_.need(k).access)) access_.commit(k, done);
  }
}

}  // namespace mirrored::detail
