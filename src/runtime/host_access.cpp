#include <utility>

#include "runtime/mirror.hpp"

namespace mirrored::detail {
namespace {

// A copy into pageable memory blocks until its source is ready, and would do so under the lock.
bool waitForSources(Mirror& mirror, Lock& lock, Range range) {
  if (mirror.hostMemory.pinned() || mirror.runtime.kind != DeviceKind::cuda) return false;
  std::vector<Fence> fences;
  for (const Transfer& transfer : planFetch(mirror.validity(), range, kHost, {})) {
    if (!isDevice(transfer.from)) continue;
    const Range hull = transfer.ranges.front().hull(transfer.ranges.back());
    mirror.segmentsOn(transfer.from).forEach(hull, [&](Range run, const auto& allocation) {
      if (allocation) allocation->uses().collectConflicts(run, Access::read, fences);
    });
  }
  if (!fences.empty()) mirror.hostMemory.prefault(mirror.bytesOf(range));  // while the GPU works
  return waitUnlocked(lock, fences);
}

Range blockOf(const Mirror& mirror, std::size_t index) {
  const std::size_t begin = index / mirror.blockLength() * mirror.blockLength();
  return {begin, std::min(mirror.size, begin + mirror.blockLength())};
}

// What the host has near `index`. Its blocks are made readable together, to spare them this path.
Range currentAround(Mirror& mirror, std::size_t index) {
  constexpr std::size_t kBlocks = 128;  // too few to look like bulk use
  const std::size_t length = kBlocks * mirror.blockLength();
  const std::size_t begin = index / length * length;
  const auto [run, holders] = mirror.validity().runAt(index);
  return holders.has(kHost) ? run.intersect({begin, std::min(mirror.size, begin + length)})
                            : Range{};
}

// What an access to `element` covers if no view is in the way.
Range rangeAround(Mirror& mirror, Range element, Access access) {
  const Range block = blockOf(mirror, element.begin);
  if (isKnownToHost(mirror.validity(), block)) {
    return access == Access::read ? block.hull(currentAround(mirror, element.begin)) : block;
  }
  if (access == Access::read) {
    return mirror.readAhead.widen(block, mirror.elementSize).intersect({0, mirror.size});
  }
  return access == Access::write ? element : block;
}

void touchElement(Mirror& mirror, Lock& lock, std::size_t index, Access access) {
  const char* const operation = "element access";
  const Range element{index, index + 1};
  mirror.views.check(element, access, operation);
  std::uint8_t& current = mirror.readable[index >> blockShift(mirror.elementSize)];
  const Range wide = isSet(current) ? blockOf(mirror, index) : rangeAround(mirror, element, access);
  // The rest of a block is kept, so even `set` reads it, unless the host is known to have it.
  const auto wideAccess = [&] {
    if (!writes(access) || wide == element) return access;
    return isSet(current) ? Access::write : Access::readWrite;
  };

  Range range = mirror.views.clip(wide, element, access);
  while (!mirror.tryReadyHost(lock, range, wideAccess(), operation)) {
    mirror.views.check(element, access, operation);
    range = mirror.views.clip(wide, element, access);
  }
  if (writes(access)) {
    mirror.commitBlockWrite(range);
    mirror.writableBlocks.set(range, mirror.size);
  }
  mirror.readableBlocks.set(range, mirror.size);
}

}  // namespace

// `v[v.size()]` reads a value on its way to `&v[v.size()]`, so there is room for one more.
void Mirror::allocateHost() {
  if (host == nullptr) adoptHost(HostMemory((capacity + 1) * elementSize));
}

HostMemory Mirror::adoptHost(HostMemory memory) {
  validity().update(kEverything, [](Holders holders) {
    return holders.has(kZeros) ? holders.with(kHost) : holders;
  });
  host = memory.data();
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
    if (waitForSources(*this, lock, range)) return false;
    fetch(range, kHost);
  }
  if (waitForHost(lock, range, access)) return false;
  watch(range);
  return true;
}

void Mirror::commitHostWrite(Range range) {
  unwatch(range);
  commitWrite(validity(), range, kHost);
}

void Mirror::commitBlockWrite(Range block) {
  unwatch(block);
  validity_.noteHostWrite(block);
}

void Mirror::acquireHost(Lock& lock, Range range, Access access, const char* operation) {
  if (range.empty()) return;
  while (!tryReadyHost(lock, range, access, operation)) views.check(range, access, operation);
  if (writes(access)) commitHostWrite(range);
}

bool Storage::touch(std::size_t index, Access access) {
  if (index == size && access == Access::read) return false;
  checkIndex("element access", index, size);
  Mirror& mirror = mirrorOf(*this);
  Lock lock = mirror.runtime.lock();
  if (host != nullptr) __builtin_prefetch(host + index * mirror.elementSize);
  // `update` reads first, so that a scan with it reads ahead too.
  if (access == Access::readWrite && !isSet(readable[index >> blockShift(mirror.elementSize)])) {
    mirror.views.check({index, index + 1}, access, "element access");
    touchElement(mirror, lock, index, Access::read);
  }
  touchElement(mirror, lock, index, access);
  return true;
}

}  // namespace mirrored::detail
