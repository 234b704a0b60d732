#include "device/error_codes.hpp"
#include "runtime/jobs/execution.hpp"
#include "runtime/splitter.hpp"

namespace mirrored::detail {

// `OutOfMemory` promises that nothing has changed, so that the caller can try again.
void Execution::forEachRound(Dependence dependence, const LaunchAll& launchAll) {
  try {
    runRounds(dependence, launchAll);
  } catch (const OutOfMemory& error) {
    if (!wroteOutputs_) throw;
    throw deviceError(ErrorCode::memoryAllocation, job_.name,
                      "memory ran out with the output partly written (", error.what(), ')');
  }
}

void Execution::runRounds(Dependence dependence, const LaunchAll& launchAll) {
  // The scan of a block starts from other processes' results, which only one device has.
  const bool repeatable = dependence == Dependence::none ||
                          (dependence == Dependence::ordered && job_.frame.total == 0);
  const Shares everywhere = repeatable ? replicas() : Shares();
  replicating_ = !everywhere.empty();
  exactFences_ = replicating_ || shares.size() > 1 || job_.frame.hasGhosts;
  if (replicating_ && tryRound(everywhere, true, launchAll)) return;
  replicating_ = false;
  if (tryOverlap(dependence, launchAll) || tryRound(shares, true, launchAll)) return;
  stream(dependence, launchAll);
}

void Execution::makeRoom() {
  Tasks tasks(&arena_);
  if (tryReserve(tasks, shares, true)) return;
  tasks.clear();
  static_cast<void>(chunkLength());
}

Shares Execution::replicas() {
  Shares all(&arena_);
  if (runtime.deviceCount() > 1 && textures.empty() &&
      Splitter::isReplicated(mirrorOf(*leadOperand(job_)->storage).workDistribution)) {
    for (int device = 0; device < runtime.deviceCount(); ++device)
      all.push_back({device, itemsToDo(job_, total)});
  }
  return all;
}

Range Execution::elementsNeeded(const Operand& operand, Range items) const {
  if (operand.storage == nullptr) return {};
  return elementsOf(operand, itemsNeeded(job_, operand, items, total));
}

// Operands that overlap in one container must share an allocation.
Reservation Execution::reservationFor(const Operand& operand, Range items, bool roomy) const {
  Range needed = elementsNeeded(operand, items);
  for (Range before; before != needed;) {
    before = needed;
    for (const Operand& other : job_.operands) {
      const Range range = other.storage == operand.storage ? elementsNeeded(other, items) : Range{};
      if (range.overlaps(needed)) needed = needed.hull(range);
    }
  }
  if (!roomy) return {needed, {}};
  // A stencil's output is usually the next step's input.
  const Range halo = elementsOf(operand, withHalo(items, job_.radius, total));
  return {needed, writes(operand.access) ? needed.hull(halo) : needed};
}

bool Execution::exceedsDevice(const Share& share, std::size_t otherBytes) const {
  const auto exceeds = [&](std::size_t perItem) {
    return otherBytes + share.items.size() * perItem > runtime.device(share.device).ceiling();
  };
  return exceeds(bytesPerItem(job_)) && exceeds(footprintOf(job_, share.device, total).perItem);
}

bool Execution::place(Task& task) const {
  bool complete = true;
  for (std::size_t k = 0; k < task.holds.size(); ++k) {
    const Operand& operand = job_.operands[k];
    task.placed[k].items = itemsNeeded(job_, operand, task.share.items, total);
    const Range range = elementsOf(operand, task.placed[k].items);
    if (operand.storage == nullptr || range.empty()) continue;
    if (auto present = mirrorOf(*operand.storage).allocationFor(task.share.device, range)) {
      task.placed[k].data = present->at(range.begin);
      task.holds[k] = Hold(std::move(present));
    } else {
      complete = false;
    }
  }
  return complete;
}

bool Execution::tryReserve(Task& task, bool roomy) {
  const auto [device, items] = task.share;
  for (std::size_t k = 0; k < task.holds.size(); ++k) {
    const Operand& operand = job_.operands[k];
    if (elementsNeeded(operand, items).empty()) continue;
    task.holds[k] =
        mirrorOf(*operand.storage).tryReserve(device, reservationFor(operand, items, roomy));
    if (!task.holds[k]) return false;
  }
  // A later operand may have moved an earlier one into a larger allocation.
  return place(task);
}

// What is there already is held first, so that making room for the rest does not evict it.
bool Execution::tryReserve(Tasks& tasks, std::span<const Share> round, bool roomy) {
  tasks.reserve(round.size());
  bool complete = true;
  for (const Share& share : round) {
    if (!place(tasks.emplace_back(share, job_.operands.size(), tasks.get_allocator().resource())))
      complete = false;
  }
  if (complete) return true;
  if (std::ranges::any_of(round, [&](const Share& share) { return exceedsDevice(share); })) {
    return false;
  }
  return std::ranges::all_of(tasks,
                             [&](Task& task) { return place(task) || tryReserve(task, roomy); });
}

// Each step is done for all tasks before the next: nothing is evicted once copies are queued, no
// input is overwritten before every device has it, and no device waits for another's kernel.
bool Execution::tryRound(std::span<const Share> round, bool roomy, const LaunchAll& launchAll) {
  Arena arena;
  Tasks tasks(&arena);
  if (!tryReserve(tasks, round, roomy)) return false;
  const auto forEachPlaced = [&](const auto& visit) {
    for (const Task& task : tasks) {
      for (std::size_t k = 0; k < task.holds.size(); ++k) {
        const Operand& operand = job_.operands[k];
        if (task.holds[k]) visit(task.holds[k], operand, elementsOf(operand, task.placed[k].items));
      }
    }
  };
  forEachPlaced([&](const Hold& hold, const Operand& operand, Range range) {
    hold->owner.prepareDevice(range, operand.access, hold->device.index, job_.name);
  });
  forEachPlaced([](const Hold& hold, const Operand& operand, Range range) {
    hold->uses().orderBefore(hold->device.backend.stream(Lane::work), range, operand.access);
  });
  launchAll(tasks);
  return true;
}

}  // namespace mirrored::detail
