#include "runtime/jobs/round.hpp"

namespace mirrored::detail {

Round::Round(Executor& executor, const LaunchPlan& plan, std::span<const Part> parts,
             std::pmr::memory_resource* memory)
    : executor_(executor), parts_(parts), access_(executor.job().name, memory), operands_(memory) {
  const std::span<const Operand> operands = executor.job().operands;
  access_.expect(parts.size() * operands.size());
  operands_.reserve(parts.size() * operands.size());
  for (const Part& part : parts) {
    Stream& work = executor.runtime().device(part.device).backend.stream(Lane::work);
    for (const Operand& operand : operands) add(operand, part, plan, work);
  }
}

void Round::add(const Operand& operand, const Part& part, const LaunchPlan& plan, Stream& work) {
  const std::size_t total = executor_.scheduler().total();
  const auto [items, elements] = operand.touchedBy(part.items, total);
  operands_.push_back({nullptr, items});
  if (operand.storage == nullptr || (operand.mode == Mode::combine && !isEverything(part))) {
    access_.add({});
    return;
  }
  Range welcome = elements;
  if (plan.strategy == Strategy::streamed) {
    welcome = {};
  } else if (plan.margin != 0 && operand.mode == Mode::write && operand.pattern->isItemForItem()) {
    welcome = operand.touchedBy(withHalo(part.items, plan.margin, total), total).elements;
  }
  access_.add({.mirror = &operand.storage->mirror(),
               .device = part.device,
               .range = elements,
               .access = operand.access(),
               .stream = &work,
               .welcome = welcome,
               .isReplica = plan.strategy == Strategy::replicated && &part != parts_.data()});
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
