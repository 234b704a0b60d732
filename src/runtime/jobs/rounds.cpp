#include <bit>

#include "device/message.hpp"
#include "runtime/jobs/execution.hpp"
#include "runtime/splitter.hpp"

namespace mirrored::detail {
namespace {

// Small chunks leave room for the next upload while a kernel runs, and evict less that is useful.
constexpr std::size_t kChunksPerDevice = 4;
constexpr std::size_t kMaxChunkBytes = std::size_t{256} << 20;

// The next chunk of each share. Chunks end at multiples of `length`, to have few subtrees.
std::vector<Share> nextChunks(std::span<const Share> remaining, std::size_t length) {
  std::vector<Share> round(remaining.begin(), remaining.end());
  for (Share& chunk : round) {
    chunk.items.end = std::min(chunk.items.end, (chunk.items.begin / length + 1) * length);
  }
  return round;
}

}  // namespace

void Execution::forEachRound(Dependence dependence,
                             const std::function<void(std::span<Task>)>& launchAll) {
  const std::vector<Share> everywhere =
      dependence == Dependence::combined ? std::vector<Share>() : replicas();
  replicating_ = !everywhere.empty();
  severalDevices_ = replicating_ || shares.size() > 1;
  if (replicating_ && tryRound(everywhere, true, launchAll)) return;
  replicating_ = false;
  if (!tryRound(shares, true, launchAll)) stream(dependence, launchAll);
}

std::vector<Share> Execution::replicas() const {
  std::vector<Share> all;
  if (runtime.deviceCount() > 1 && textures.empty() &&
      Splitter::isReplicated(mirrorOf(*leadOperand(job_)->storage).workDistribution)) {
    for (int device = 0; device < runtime.deviceCount(); ++device)
      all.push_back({device, {0, total}});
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
  const Footprint footprint = footprintOf(job_, share.device, total);
  return otherBytes + share.items.size() * footprint.perItem >
         runtime.device(share.device).ceiling();
}

bool Execution::tryReserve(Task& task, bool roomy) {
  const auto [device, items] = task.share;
  task.holds.resize(job_.operands.size());
  // What is there already is held first, so that making room for the rest does not evict it.
  for (std::size_t k = 0; k < task.holds.size(); ++k) {
    const Range range = elementsNeeded(job_.operands[k], items);
    if (range.empty()) continue;
    if (auto present = mirrorOf(*job_.operands[k].storage).allocationFor(device, range)) {
      task.holds[k] = Hold(std::move(present));
    }
  }
  for (std::size_t k = 0; k < task.holds.size(); ++k) {
    const Operand& operand = job_.operands[k];
    if (elementsNeeded(operand, items).empty()) continue;
    task.holds[k] =
        mirrorOf(*operand.storage).tryReserve(device, reservationFor(operand, items, roomy));
    if (!task.holds[k]) return false;
  }
  // A later operand may have moved an earlier one into a larger allocation.
  task.placed.resize(job_.operands.size());
  for (std::size_t k = 0; k < task.holds.size(); ++k) {
    const Operand& operand = job_.operands[k];
    task.placed[k].items = itemsNeeded(job_, operand, items, total);
    if (!task.holds[k]) continue;
    const Range range = elementsNeeded(operand, items);
    task.holds[k] = Hold(mirrorOf(*operand.storage).allocationFor(device, range));
    task.placed[k].data = task.holds[k]->at(range.begin);
  }
  return true;
}

// Each step is done for all tasks before the next: nothing is evicted once copies are queued, no
// input is overwritten before every device has it, and no device waits for another's kernel.
bool Execution::tryRound(std::span<const Share> round, bool roomy,
                         const std::function<void(std::span<Task>)>& launchAll) {
  if (std::ranges::any_of(round, [&](const Share& share) { return exceedsDevice(share); })) {
    return false;
  }
  std::vector<Task> tasks(round.size());
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    tasks[t].share = round[t];
    if (!tryReserve(tasks[t], roomy)) return false;
  }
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

std::size_t Execution::chunkLength() const {
  std::size_t length = total;
  for (const Share& share : shares) {
    const Footprint footprint = footprintOf(job_, share.device, total);
    const std::size_t room = runtime.device(share.device).obtainableBytes();
    if (footprint.fixed + footprint.perItem > room) {
      throw OutOfMemory(message(job_.name, "even in chunks it needs ",
                                footprint.fixed + footprint.perItem, " bytes on ",
                                nameOf(share.device), ", where at most ", room, " can be had"));
    }
    const std::size_t bytes = std::min((room - footprint.fixed) / kChunksPerDevice, kMaxChunkBytes);
    if (footprint.perItem != 0) length = std::min(length, bytes / footprint.perItem);
  }
  return std::bit_floor(std::max<std::size_t>(length, 1));
}

void Execution::stream(Dependence dependence,
                       const std::function<void(std::span<Task>)>& launchAll) {
  std::size_t length = chunkLength();
  for (const Operand& operand : job_.operands) {
    if (writes(operand.access) && operand.reach == Reach::own) {
      mirrorOf(*operand.storage).allocateHost();
    }
  }
  std::vector<Share> remaining = shares;
  bool emptied = false;
  while (!remaining.empty()) {
    const std::size_t active = dependence == Dependence::ordered ? 1 : remaining.size();
    const std::vector<Share> round = nextChunks({remaining.data(), active}, length);
    if (tryRound(round, false, launchAll)) {
      for (std::size_t k = 0; k < active; ++k) remaining[k].items.begin = round[k].items.end;
      std::erase_if(remaining, [](const Share& share) { return share.items.empty(); });
      emptied = false;
    } else if (!emptied) {
      // A chunk may lie in a large old allocation, which the attempt itself was holding.
      for (const Share& chunk : round) runtime.device(chunk.device).evictDownTo(0);
      emptied = true;
    } else if (length > 1) {
      length /= 2;
    } else {
      throw OutOfMemory(message(job_.name, "no room for one item on ", nameOf(round[0].device)));
    }
  }
}

}  // namespace mirrored::detail
