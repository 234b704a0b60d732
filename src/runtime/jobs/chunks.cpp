#include <bit>

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/jobs/execution.hpp"

// A job runs in chunks if it does not fit, or so that its kernels can start while it is still
// being uploaded.
namespace mirrored::detail {
namespace {

// Small chunks leave room for the next upload while a kernel runs, and evict less that is useful.
constexpr std::size_t kChunksPerDevice = 4;
constexpr std::size_t kMaxChunkBytes = std::size_t{256} << 20;

// A chunk's upload must outlast the calls that queue it, and its kernel must fill the GPU.
constexpr std::size_t kMinOverlapBytes = std::size_t{8} << 20;
constexpr std::size_t kMinOverlapElements = std::size_t{1} << 20;
constexpr std::size_t kMaxOverlapChunks = 16;

// The next chunk of each share. Chunks end at multiples of `length`, to have few subtrees.
std::vector<Share> nextChunks(std::span<const Share> remaining, std::size_t length) {
  std::vector<Share> round(remaining.begin(), remaining.end());
  for (Share& chunk : round) {
    chunk.items.end = std::min(chunk.items.end, (chunk.items.begin / length + 1) * length);
  }
  return round;
}

bool isReadInParts(const Operand& operand) {
  return operand.storage != nullptr && reads(operand.access) &&
         (operand.reach == Reach::own || operand.reach == Reach::halo);
}

}  // namespace

std::size_t Execution::overlapChunks(const Share& share) const {
  std::size_t elements = 0;
  std::size_t bytes = 0;
  for (const Operand& operand : job_.operands) {
    const Range range = elementsOf(operand, share.items);
    if (range.size() < 2 * kMinOverlapElements || !isReadInParts(operand)) continue;
    elements = std::max(elements, range.size());
    Mirror& mirror = operand.storage->mirror();
    std::size_t lacking = mirror.host().estimateMarked(range);
    mirror.validity().allLacking(range, share.device, [&](Range run, Holders holders) {
      if (holders == Holders::only(kHost)) lacking += run.size();
      return true;
    });
    mirror.host().memory().expectTraffic(runtime.device(share.device).backend,
                                         lacking * mirror.elementSize());
    bytes += lacking * mirror.elementSize();
  }
  return std::min({kMaxOverlapChunks, bytes / kMinOverlapBytes, elements / kMinOverlapElements});
}

bool Execution::tryOverlap(Dependence dependence, const LaunchAll& launchAll) {
  // A scan in chunks allocates between them, and so could fail with its output half written.
  if (dependence == Dependence::ordered) return false;
  std::size_t length = 0;
  for (const Share& share : shares) {
    const std::size_t chunks = overlapChunks(share);
    if (chunks > 1) length = std::max(length, std::bit_ceil(ceilDiv(share.items.size(), chunks)));
  }
  if (length == 0) return false;

  DeviceAccess whole(job_.name);
  if (!addNeeds(whole, shares, true) || !whole.tryReserve()) return false;
  exactFences_ = true;
  runChunks(dependence, length, launchAll);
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

void Execution::stream(Dependence dependence, const LaunchAll& launchAll) {
  const std::size_t length = chunkLength();
  for (const Operand& operand : job_.operands) {
    if (writes(operand.access) && operand.reach == Reach::own) {
      operand.storage->mirror().allocateHost();
    }
  }
  runChunks(dependence, length, launchAll);
}

void Execution::runChunks(Dependence dependence, std::size_t length, const LaunchAll& launchAll) {
  std::vector<Share> remaining(shares.begin(), shares.end());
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
