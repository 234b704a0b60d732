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
  if (DeviceAccess access(job_.name); addNeeds(access, shares, true) && access.tryReserve()) return;
  static_cast<void>(chunkLength());
}

Shares Execution::replicas() {
  Shares all(&arena_);
  if (runtime.deviceCount() > 1 && textures.empty() &&
      Splitter::isReplicated(leadOperand(job_)->storage->mirror().spread().distribution)) {
    for (int device = 0; device < runtime.deviceCount(); ++device)
      all.push_back({device, itemsToDo(job_, total)});
  }
  return all;
}

bool Execution::exceedsDevice(const Share& share, std::size_t otherBytes) const {
  const auto exceeds = [&](std::size_t perItem) {
    return otherBytes + share.items.size() * perItem > runtime.device(share.device).ceiling();
  };
  return exceeds(bytesPerItem(job_)) && exceeds(footprintOf(job_, share.device, total).perItem);
}

// Returns false if some share is sure not to fit.
bool Execution::addNeeds(DeviceAccess& access, std::span<const Share> round, bool roomy) {
  access.expect(round.size() * job_.operands.size());
  bool fits = true;
  for (const Share& share : round) {
    Stream& work = runtime.device(share.device).backend.stream(Lane::work);
    bool isPresent = true;
    for (const Operand& operand : job_.operands) {
      const Range range = elementsOf(operand, itemsNeeded(job_, operand, share.items, total));
      if (operand.storage == nullptr || range.empty()) {
        access.add({});
        continue;
      }
      Mirror& mirror = operand.storage->mirror();
      isPresent = isPresent && mirror.devices().find(share.device, range);
      // A stencil's output is usually the next step's input.
      const Range halo = elementsOf(operand, withHalo(share.items, job_.radius, total));
      const Range welcome = writes(operand.access) ? halo : range;
      access.add({&mirror, share.device, range, operand.access, &work, roomy ? welcome : Range{},
                  Lane::work, replicating_ && share.device != 0});
    }
    fits = fits && (isPresent || !exceedsDevice(share));
  }
  return fits;
}

bool Execution::tryRound(std::span<const Share> round, bool roomy, const LaunchAll& launchAll) {
  Arena arena;
  DeviceAccess access(job_.name, &arena);
  if (!addNeeds(access, round, roomy) || !access.tryOpen()) return false;
  Tasks tasks(&arena);
  tasks.reserve(round.size());
  for (const Share& share : round) {
    Task& task = tasks.emplace_back(share, job_.operands.size(), &arena);
    task.access = &access;
    task.firstNeed = (tasks.size() - 1) * job_.operands.size();
    for (std::size_t k = 0; k < task.placed.size(); ++k) {
      task.placed[k] = {access.data(task.firstNeed + k),
                        itemsNeeded(job_, job_.operands[k], share.items, total)};
    }
  }
  launchAll(tasks);
  return true;
}

}  // namespace mirrored::detail
