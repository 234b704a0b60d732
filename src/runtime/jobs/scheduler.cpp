#include "runtime/jobs/scheduler.hpp"

#include <bit>
#include <map>

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/inspector.hpp"

namespace mirrored::detail {
namespace {

// Small chunks leave room for the next upload while a kernel runs, and evict less that is useful.
constexpr std::size_t kChunksPerDevice = 4;
constexpr std::size_t kMaxChunkBytes = std::size_t{256} << 20;

// Where a good share of the data can stay for the next job, finer chunks let more of it stay.
constexpr std::size_t kFineChunksPerDevice = 16;
constexpr std::size_t kMinFineChunkBytes = std::size_t{256} << 10;
constexpr std::size_t kMostRoomsForFineChunks = 4;

// A part that would fit is worth cutting from this size on, and from this share of what is in use.
constexpr std::size_t kMinCrowdedBytes = kChunksPerDevice * kMinFineChunkBytes;
constexpr std::size_t kMostCrowdedParts = 8;

// A chunk's upload must outlast the calls that queue it, and its kernel must fill the GPU.
constexpr std::size_t kMinOverlapBytes = std::size_t{8} << 20;
constexpr std::size_t kMinOverlapElements = std::size_t{1} << 20;
constexpr std::size_t kMaxOverlapChunks = 16;

bool isContainer(const Operand& operand) { return operand.storage != nullptr; }

/// Whether every part needs memory for an operand. Results go to one device, which holds them.
bool takesRoom(const Operand& operand) {
  return isContainer(operand) && operand.mode != Mode::combine;
}

std::size_t bytesOfOperands(const Job& job) {
  std::size_t bytes = 0;
  for (const Operand& operand : job.operands) {
    if (takesRoom(operand)) bytes += operand.range.size() * operand.storage->elementSize;
  }
  return bytes;
}

/// The size of the chunks in which `bytes` go through `room`.
std::size_t chunkBytesFor(std::size_t bytes, std::size_t room) {
  const std::size_t coarse = std::min(room / kChunksPerDevice, kMaxChunkBytes);
  if (bytes / kMostRoomsForFineChunks > room) return coarse;
  return std::min(coarse, std::max(room / kFineChunksPerDevice, kMinFineChunkBytes));
}

/// The widest halo that the job reads. Its outputs are often the inputs of a like job.
std::size_t widestHalo(const Job& job) {
  std::size_t radius = 0;
  for (const Operand& operand : job.operands)
    radius = std::max(radius, operand.pattern->farHalo().value_or(Halo()).radius);
  return radius;
}

}  // namespace

bool repeatsEarlier(const Job& job, const Operand& operand) {
  return std::any_of(job.operands.data(), &operand, [&](const Operand& earlier) {
    return earlier.storage == operand.storage && earlier.range == operand.range &&
           (earlier.pattern == operand.pattern ||
            (earlier.pattern->isItemForItem() && operand.pattern->isItemForItem()));
  });
}

const Operand* leadOperand(const Job& job) {
  const Operand* lead = nullptr;
  for (const Operand& operand : job.operands) {
    if (!isContainer(operand)) continue;
    if (operand.pattern->canLead()) return &operand;
    if (lead == nullptr) lead = &operand;
  }
  return lead;
}

Runtime& runtimeOf(const Job& job) {
  if (job.worker.runtime != nullptr) return *job.worker.runtime;
  const Operand* const lead = leadOperand(job);
  return lead == nullptr ? Context::global().runtime() : lead->storage->mirror().runtime();
}

std::size_t bytesToUpload(Mirror& mirror, Range range, Memory device) {
  std::size_t elements = mirror.host().estimateMarked(range);
  mirror.validity().allLacking(range, device, [&](Range run, Holders holders) {
    if (holders == Holders::only(kHost)) elements += run.size();
    return true;
  });
  return elements * mirror.elementSize();
}

Scheduler::Scheduler(const Job& job, Runtime& runtime, std::optional<Memory> only)
    : job_(job),
      runtime_(runtime),
      isOnHost_(only == kHost),
      hasChoice_(!only && runtime.deviceCount() > 1),
      total_(checkSizes(job)),
      allBytes_(bytesOfOperands(job)) {
  if (hasChoice_) {
    split();
  } else {
    parts_.push_back({only.value_or(0), items()});
  }
}

// An output that is too small to be shared by all devices follows a larger input that is, such as
// the grid of a strided window. It is the cheaper of the two to move.
void Scheduler::split() {
  const Operand* const lead = leadOperand(job_);
  const int workers = splitAs(lead);
  if (workers == runtime_.deviceCount() || lead == nullptr ||
      lead->storage->distribution() != Distribution::blocks()) {
    return;
  }
  for (const Operand& other : job_.operands) {
    const bool isLarger = isContainer(other) && other.pattern->canLead() &&
                          other.pattern->footprint(other).perItem >=
                              2 * std::max<std::size_t>(lead->pattern->footprint(*lead).perItem, 1);
    if (!isLarger) continue;
    if (splitAs(&other) > workers) return;
    splitAs(lead);
  }
}

// An item of a slice or a row stays with the device that owns its first element.
int Scheduler::splitAs(const Operand* lead) {
  const WorkLayout plain;
  const WorkLayout& layout = lead == nullptr ? plain : lead->storage->mirror().workLayout();
  const bool followsElements = lead != nullptr && lead->pattern->canLead() && !lead->range.empty();
  const Partition partition =
      Splitter::split(layout.distribution, runtime_.deviceCount(),
                      followsElements ? lead->storage->size : items().size(),
                      followsElements ? layout.rowLength : 1);
  const auto itemAt = [&](std::size_t index) {
    if (!followsElements) return items().begin + index;
    if (index == 0 || index == partition.total()) return index == 0 ? index : total_;
    return lead->pattern->itemAt(*lead, index);
  };
  parts_.clear();
  for (Memory device = 0; device < partition.partCount(); ++device) {
    const Range indices = partition.part(device);
    const Range own = items().intersect({itemAt(indices.begin), itemAt(indices.end)});
    if (!own.empty()) parts_.push_back({device, own});
  }
  if (parts_.empty()) parts_.push_back({Splitter::firstDevice(layout.distribution), items()});
  return partition.partCount();
}

LaunchPlan Scheduler::planFor(Strategy strategy, bool inOrder, std::size_t chunkLength) const {
  LaunchPlan plan;
  plan.strategy = strategy;
  plan.parts = parts_;
  plan.chunkLength = chunkLength;
  plan.inOrder = inOrder;
  // Another device, a download or another rank may soon wait for one of these kernels. One launch
  // of all the items has no such neighbour, and no items beside it for a margin.
  plan.exactFences = strategy != Strategy::atOnce || parts_.size() > 1 || items().size() != total_;
  if (plan.exactFences) plan.margin = widestHalo(job_);
  return plan;
}

LaunchPlan Scheduler::plan(Dependence dependence) const {
  if (isOnHost_) return {Strategy::onHost, parts_};
  const bool mayReplicate = dependence.mayRepeat && job_.mayRepeat && hasChoice_;
  const Operand* const lead = mayReplicate ? leadOperand(job_) : nullptr;
  if (lead != nullptr &&
      Splitter::isReplicated(lead->storage->mirror().workLayout().distribution)) {
    LaunchPlan plan = planFor(Strategy::replicated, dependence.inOrder);
    plan.parts.clear();
    for (Memory device = 0; device < runtime_.deviceCount(); ++device)
      plan.parts.push_back({device, items()});
    if (mayFit(plan.parts)) return plan;
  }
  return planParts(dependence.inOrder);
}

LaunchPlan Scheduler::planParts(bool inOrder) const {
  if (!mayFit(parts_)) return streamed(planFor(Strategy::atOnce, inOrder));
  if (allBytes_ >= kMinCrowdedBytes &&
      std::ranges::any_of(parts_, [&](const Part& part) { return isCrowdedOut(part); }) &&
      std::ranges::all_of(parts_, [&](const Part& part) { return hasRoomForChunks(part); })) {
    LaunchPlan plan = streamed(planFor(Strategy::atOnce, inOrder));
    plan.takesTurns =
        std::ranges::all_of(parts_, [&](const Part& part) { return fitsAlone(part); });
    return plan;
  }
  // A scan in chunks allocates between them, and so could fail with its output half written.
  // Reserving everything first would allocate the whole hull of scattered reads.
  const bool mayOverlap =
      !inOrder && allBytes_ >= 2 * kMinOverlapBytes && !hasInspectors(job_.operands);
  const std::size_t length = mayOverlap ? chunkLengthToOverlap() : 0;
  return planFor(length == 0 ? Strategy::atOnce : Strategy::overlapped, inOrder, length);
}

LaunchPlan Scheduler::fallBack(LaunchPlan failed) const {
  if (failed.strategy == Strategy::replicated) return planParts(failed.inOrder);
  if (failed.strategy != Strategy::streamed) return streamed(std::move(failed));
  if (!failed.emptiesDevices) {
    // A chunk may lie in a large old allocation, which the attempt itself was holding.
    failed.emptiesDevices = true;
  } else if (failed.chunkLength > 1) {
    failed.chunkLength /= 2;
  } else {
    throw OutOfMemory(
        message(job_.name, "no room for one item on ", nameOf(failed.parts.front().device)));
  }
  return failed;
}

// The same plan, in the longest chunks of which a few fit on each device.
LaunchPlan Scheduler::streamed(LaunchPlan plan) const {
  std::size_t length = items().size();
  for (const Part& part : plan.parts) {
    const auto [fixed, perItem] = bytesOfChunks(part.device);
    const std::size_t room = runtime_.device(part.device).obtainableBytes();
    if (fixed + perItem > room) {
      throw OutOfMemory(message(job_.name, "even in chunks it needs ", fixed + perItem,
                                " bytes on ", nameOf(part.device), ", where at most ", room,
                                " can be had"));
    }
    const std::size_t bytes = chunkBytesFor(part.items.size() * perItem, room - fixed);
    if (perItem != 0) length = std::min(length, bytes / perItem);
  }
  plan.strategy = Strategy::streamed;
  plan.chunkLength = std::bit_floor(std::max<std::size_t>(length, 1));
  return plan;
}

// False if some part is sure not to fit, so that trying would evict in vain.
bool Scheduler::mayFit(const Parts& parts) const {
  return std::ranges::all_of(parts, [&](const Part& part) {
    const std::size_t ceiling = runtime_.device(part.device).ceiling();
    return allBytes_ <= ceiling || bytesOf(part, Counted::toAllocate) == 0 ||
           bytesOf(part, Counted::toHold) <= ceiling;
  });
}

// Whether a large part has been evicted, and must evict to come back. In one piece, it and what
// it evicts would go on replacing all of each other.
bool Scheduler::isCrowdedOut(const Part& part) const {
  const Device& device = runtime_.device(part.device);
  const auto wasEvicted = [&](const Operand& operand) {
    if (!takesRoom(operand)) return false;
    const auto found = device.evicted.find(&operand.storage->mirror());
    return found != device.evicted.end() && found->second.suitsChunks();
  };
  if (std::ranges::none_of(job_.operands, wasEvicted)) return false;
  const std::size_t lacking = bytesOf(part, Counted::toAllocate);
  if (lacking == 0) return false;
  const std::size_t bytes = bytesOf(part, Counted::toHold);
  return bytes >= std::max(kMinCrowdedBytes, device.allocatedBytes() / kMostCrowdedParts) &&
         bytesOfChunks(part.device).upTo(1) <= bytes / kChunksPerDevice &&
         lacking > device.freeBytes();
}

bool Scheduler::hasRoomForChunks(const Part& part) const {
  return bytesOfChunks(part.device).upTo(1) <=
         runtime_.device(part.device).obtainableBytes() / kChunksPerDevice;
}

bool Scheduler::fitsAlone(const Part& part) const {
  return bytesOf(part, Counted::toHold) <= runtime_.device(part.device).obtainableBytes();
}

// What several operands touch of one container counts once.
std::size_t Scheduler::bytesOf(const Part& part, Counted counted) const {
  std::map<const Storage*, RangeMap<bool>> seen;
  std::size_t bytes = 0;
  for (const Operand& operand : job_.operands) {
    if (!takesRoom(operand)) continue;
    const Touched touched = operand.touchedBy(part.items);
    const Range range = touched.elements;
    if (range.empty()) continue;
    const Allocation* const present = touched.storage->mirror().devices().find(part.device, range);
    if (present != nullptr && (counted == Counted::toAllocate || present->held())) continue;
    seen[touched.storage].forEach(range, [&](Range run, bool isSeen) {
      if (!isSeen) bytes += run.size() * touched.storage->elementSize;
    });
    seen[touched.storage].assign(range, true);
  }
  return bytes;
}

// The operands' footprints in bytes, less those that open views hold on the device already.
Footprint Scheduler::bytesOfChunks(Memory device) const {
  Footprint bytes;
  for (const Operand& operand : job_.operands) {
    if (!takesRoom(operand) || repeatsEarlier(job_, operand)) continue;
    const auto present = operand.storage->mirror().devices().find(device, operand.range);
    if (present && present->held()) continue;
    const Footprint elements = operand.pattern->footprint(operand);
    bytes.fixed += elements.fixed * operand.storage->elementSize;
    bytes.perItem += elements.perItem * operand.storage->elementSize;
  }
  return bytes;
}

// 0 unless some part has enough to upload for several chunks.
std::size_t Scheduler::chunkLengthToOverlap() const {
  std::size_t length = 0;
  for (const Part& part : parts_) {
    std::size_t elements = 0;
    std::size_t bytes = 0;
    for (const Operand& operand : job_.operands) {
      if (operand.range.size() < 2 * kMinOverlapElements || !isContainer(operand) ||
          operand.mode != Mode::read || operand.pattern->footprint(operand).perItem == 0) {
        continue;
      }
      const Range range = operand.touchedBy(part.items).elements;
      if (range.size() < 2 * kMinOverlapElements) continue;
      elements = std::max(elements, range.size());
      bytes += bytesToUpload(operand.storage->mirror(), range, part.device);
    }
    const std::size_t chunks =
        std::min({kMaxOverlapChunks, bytes / kMinOverlapBytes, elements / kMinOverlapElements});
    if (chunks > 1) length = std::max(length, std::bit_ceil(ceilDiv(part.items.size(), chunks)));
  }
  return length;
}

}  // namespace mirrored::detail
