#include <utility>

#include "device/stale_memory.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

// A copy into pageable memory blocks until its source is ready, and would do so under the lock.
bool waitForSources(Mirror& mirror, Lock& lock, Range range) {
  if (mirror.hostMemory.pinned() || mirror.runtime.kind != DeviceKind::cuda) return false;
  std::vector<Fence> fences;
  for (const Transfer& transfer : planFetch(mirror.validity(), range, kHost, {})) {
    if (!isDevice(transfer.from)) continue;
    const Range hull = hullOf(transfer.ranges);
    mirror.segmentsOn(transfer.from).forEach(hull, [&](Range run, const auto& allocation) {
      if (allocation) allocation->uses().collectConflicts(run, Access::read, fences);
    });
  }
  if (!fences.empty()) mirror.hostMemory.prefault(mirror.bytesOf(range));  // while the GPU works
  return waitUnlocked(lock, fences);
}

/// The aligned run of `blocks` blocks that holds `index`.
Range blocksAround(const Mirror& mirror, std::size_t index, std::size_t blocks = 1) {
  const std::size_t length = blocks * mirror.blockLength();
  const std::size_t begin = index & ~(length - 1);
  return {begin, std::min(mirror.size, begin + length)};
}

// What the host has near `index`. Its blocks are made ready together, to spare them this path.
Range currentAround(Mirror& mirror, std::size_t index, std::size_t blocks) {
  const Range window = blocksAround(mirror, index, blocks);
  if (isCurrent(mirror.validity(), window, kHost)) return window;
  const auto [run, holders] = mirror.validity().runAt(index);
  return holders.has(kHost) ? run.intersect(window) : Range{};
}

// Records a write to a block that is ready for it, and allows others to the neighbours that need no
// wait.
void writeBlock(Mirror& mirror, Range block) {
  const std::size_t number = block.begin >> blockShift(mirror.elementSize);
  if (!isWritable(mirror, number) && !mirror.runtime.checking) {
    const Range current = currentAround(mirror, block.begin, BlockWrites::kGroup);
    if (current.contains(block)) {
      const Range free = mirror.views.clip(current, block, Access::write);
      mirror.blockWrites.allow(mirror.hostUses.isFreeFor(free, Access::write) ? free : block,
                               mirror.size);
    }
  }
  isWritable(mirror, number) ? markWritten(mirror, number) : mirror.commitHostWrite(block);
  mirror.blockFlags.setChanged(number);
}

bool isReadable(const Mirror& mirror, std::size_t index) {
  return stateOf(mirror, index >> blockShift(mirror.elementSize)) != BlockState::unknown;
}

// What an access to `element` covers if no view is in the way.
Range rangeAround(Mirror& mirror, Range element, Access access) {
  constexpr std::size_t kBlocks = 128;  // too few to look like bulk use
  const Range block = blocksAround(mirror, element.begin);
  if (isKnownToHost(mirror.validity(), block)) {
    return access == Access::read ? block.hull(currentAround(mirror, element.begin, kBlocks))
                                  : block;
  }
  if (access == Access::read) {
    return mirror.readAhead.widen(block, mirror.size, mirror.elementSize)
        .intersect({0, mirror.size});
  }
  return access == Access::write ? element : block;
}

void touchElement(Mirror& mirror, Lock& lock, std::size_t index, Access access) {
  const char* const operation = kElementAccess;
  const Range element{index, index + 1};
  mirror.views.check(element, access, operation);

  const Range block = blocksAround(mirror, index);
  const Range wide = isReadable(mirror, index) ? block : rangeAround(mirror, element, access);
  // The rest of a block is kept, so even `set` reads it, unless the host is known to have it.
  const auto wideAccess = [&] {
    if (!writes(access) || wide == element) return access;
    return isReadable(mirror, index) ? Access::write : Access::readWrite;
  };

  Range range = mirror.views.clip(wide, element, access);
  while (!mirror.tryReadyHost(lock, range, wideAccess(), operation)) {
    mirror.views.check(element, access, operation);
    range = mirror.views.clip(wide, element, access);
  }
  if (writes(access)) range == block ? writeBlock(mirror, block) : mirror.commitHostWrite(range);
  mirror.blockFlags.setReadable(range, mirror.size);
}

}  // namespace

// `v[v.size()]` reads a value on its way to `&v[v.size()]`, so there is room for one more.
void Mirror::allocateHost() {
  if (host == nullptr) adoptHost(runtime.allocateHost((capacity + 1) * elementSize));
}

HostMemory Mirror::adoptHost(HostMemory memory) {
  validity().update(kEverything, [](Holders holders) {
    return holders.has(kZeros) ? holders.with(kHost) : holders;
  });
  host = memory.data();
  poisonStale({0, size});
  return std::exchange(hostMemory, std::move(memory));
}

bool Mirror::waitForHost(Lock& lock, Range range, Access access) {
  return waitForConflicts(lock, hostUses, range, access);
}

bool Mirror::tryReadyHost(Lock& lock, Range range, Access access, const char* operation) {
  allocateHost();
  hostMemory.noteUse(bytesOf(range));
  checkWatched(range, operation);
  if (reads(access) && !isCurrent(validity(), range, kHost)) {
    if (Verifier* const verifier = runtime.verifier()) verifier->checkAll();
    if (waitForSources(*this, lock, range)) return false;
    fetch(range, kHost);
  }
  if (waitForHost(lock, range, access)) return false;
  settled_ = {};
  if (!reads(access)) unpoison(range);
  watch(range);
  return true;
}

void Mirror::readyHost(Lock& lock, Range range, Access access, const char* operation) {
  while (!tryReadyHost(lock, range, access, operation)) views.check(range, access, operation);
}

void Mirror::commitHostWrite(Range range) {
  unwatch(range);
  commitWrite(validity(), range, kHost);
  if (waste) waste->noteHostWrite(range);
}

void Mirror::noteMarking(Range range, Waste culprit) {
  if (!waste) return;
  noticeWrites(range);
  for (const Range run : notHostOnly(validity(), range)) {
    waste->noteMarked(host, run, culprit);
  }
}

void Mirror::poisonStale(Range range) {
  if (!poisonsStaleMemory() || host == nullptr) return;
  validity().allLacking(range, kHost, [&](Range run, Holders) {
    poisonMemory(host + run.begin * elementSize, run.size() * elementSize);
    return true;
  });
}

void Mirror::unpoison(Range range) const {
  if (host != nullptr) unpoisonMemory(host + range.begin * elementSize, range.size() * elementSize);
}

void Mirror::acquireHost(Lock& lock, Range range, Access access, const char* operation) {
  if (range.empty()) return;
  readyHost(lock, range, access, operation);
  if (writes(access)) commitHostWrite(range);
}

bool Storage::touch(std::size_t index, Access access) {
  if (index == size && access == Access::read) return false;
  checkIndex(kElementAccess, index, size);
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, kElementAccess);
  if (host != nullptr) __builtin_prefetch(host + index * mirror.elementSize);
  // `update` reads first, so that a scan with it reads ahead too.
  if (access == Access::readWrite && !isReadable(mirror, index)) {
    mirror.views.check({index, index + 1}, access, kElementAccess);
    touchElement(mirror, lock, index, Access::read);
  }
  touchElement(mirror, lock, index, access);
  return true;
}

}  // namespace mirrored::detail
