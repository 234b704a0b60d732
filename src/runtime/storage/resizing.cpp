#include "mirrored/runtime/resizing.hpp"

#include <cstring>

#include "mirrored/device/message.hpp"
#include "runtime/mirror/capacity.hpp"

namespace mirrored::detail {
namespace {

/// Replaces the contents by `count` zeros. `old` gets the host memory that they have outgrown.
void reset(Mirror& mirror, Lock& lock, std::size_t count, bool needsHost, const char* operation,
           HostMemory& old) {
  checkedSize(mirror.storage(), 0, count, operation);
  mirror.views().check({0, mirror.size()}, Access::write, operation);
  if (count > mirror.capacity()) {
    Room room = prepareRoom(mirror, lock, count, needsHost, operation);
    mirror.truncate(0);
    old = mirror.moveTo(std::move(room));
  }
  if (needsHost) mirror.allocateHost();
  mirror.truncate(0);
  mirror.grow(count);
}

void freeBeyondSize(Mirror& mirror) {
  if (!mirror.devices().wereUsed()) return;
  for (Memory device = 0; device < mirror.runtime().deviceCount(); ++device) {
    mirror.devices().cutAt(device, mirror.size());
    mirror.release(device, {mirror.size(), kEverything.end});
  }
}

/// Makes new elements reachable through the raw pointers that are out.
void extendGrant(Mirror& mirror, Lock& lock, Range added, const char* operation) {
  if (const std::optional<Access> grant = mirror.host().grant())
    grantPointers(mirror, lock, added, *grant, operation);
}

void noteResize(HostCopy& host, std::size_t difference) {
  if (difference <= host.blockLength()) host.smallResizes().note();
}

bool isAFrequentStep(HostCopy& host, std::size_t difference) {
  return host.smallResizes().areFrequent() && difference <= host.blockLength();
}

/// The elements before `end` that have the same holders as the last of them, and no open view.
HeldRun freeRunBefore(Mirror& mirror, std::size_t end) {
  if (end == 0) return {};
  const auto [run, holders] = mirror.validity().runAt(end - 1);
  return {mirror.views().clip({run.begin, end}, {end, end}, Access::write), holders};
}

void shrink(Mirror& mirror, std::size_t count, const char* operation) {
  const Call lock(mirror.runtime(), operation);
  mirror.views().check({count, mirror.size()}, Access::write, operation);
  noteResize(mirror.host(), mirror.size() - count);
  mirror.truncate(count);
  const auto [run, holders] = freeRunBefore(mirror, count);
  if (mirror.host().exists() && (holders.has(kHost) || holders.has(kZeros)))
    mirror.host().allowDrops(run.begin);
  widenToAll(mirror, Access::write);
}

void growByZeros(Mirror& mirror, std::size_t count, const char* operation) {
  HostMemory old;
  Call lock(mirror.runtime(), operation);
  const Range added{mirror.size(), checkedSize(mirror.storage(), 0, count, operation)};
  old = growCapacity(mirror, lock, count, false, operation);
  noteResize(mirror.host(), added.size());
  mirror.truncate(added.begin);
  mirror.grow(count);
  extendGrant(mirror, lock, added, operation);
}

/// What the host takes for its own when it appends up to `needed`, so that the next changes of size
/// need no bookkeeping: the rest of a block, and as much again as there is if it `goesOn`
/// appending. A size that keeps changing may fall as well, so then it takes what it holds of the
/// last block.
Range claimFor(Mirror& mirror, std::size_t needed, bool goesOn) {
  HostCopy& host = mirror.host();
  const std::size_t size = mirror.size();
  const std::size_t end = std::max(roundUp(needed, host.blockLength()), goesOn ? 2 * size : 0);
  Range claim{size, std::min(end, mirror.capacity())};
  const auto [before, holders] = freeRunBefore(mirror, size);
  if (!host.smallResizes().areFrequent() || !holders.has(kHost)) return claim;
  claim.begin = std::max(before.begin, size & ~(host.blockLength() - 1));
  if (holders.has(kZeros)) host.smallResizes().noteZeros({claim.begin, size});
  return claim;
}

[[gnu::noinline]] Appended claimAndAppend(Mirror& mirror, std::size_t count,
                                          const char* operation) {
  HostCopy& host = mirror.host();
  Appended appended;
  Call lock(mirror.runtime(), operation);
  const std::size_t size = mirror.size();
  const std::size_t needed = checkedSize(mirror.storage(), size, count, operation);
  const bool goesOn = mirror.storage().appendLimit != 0;
  if (needed > mirror.capacity()) {
    const auto previous = std::make_shared<HostMemory>();
    *previous = growCapacity(mirror, lock, needed, true, operation);
    appended.previous = previous;
  }
  noteResize(host, count);
  Range claim = claimFor(mirror, needed, goesOn);
  acquireHost(mirror, lock, claim, Access::write, operation);
  const auto [before, holders] = freeRunBefore(mirror, claim.begin);
  // Checking may still be watching what a device has given up.
  if (holders == Holders::only(kHost) && host.isFreeFor(before, Access::write) &&
      !mirror.runtime().checking)
    claim.begin = before.begin;
  host.allowResizing(claim);
  mirror.grow(needed);
  widenToAll(mirror, Access::write);
  appended.data = host.at(size);
  return appended;
}

}  // namespace

std::size_t checkedSize(const Storage& storage, std::size_t count, std::size_t added,
                        const char* operation) {
  const std::size_t most = kMaxBytes / storage.elementSize;
  if (added > most - count) {
    throw std::length_error(message(operation, count, " + ", added, " elements of ",
                                    storage.elementSize, " bytes exceed max_size(), ", most));
  }
  return count + added;
}

bool areZeros(const void* memory, std::size_t bytes) {
  const auto* const first = static_cast<const std::byte*>(memory);
  return *first == std::byte{} && std::memcmp(first, first + 1, bytes - 1) == 0;
}

void reserveCapacity(Storage& storage, std::size_t count) {
  if (count <= storage.capacity) return;
  Mirror& mirror = storage.mirror();
  HostMemory old;
  Call lock(mirror.runtime(), "reserve");
  old = reallocate(mirror, lock, checkedSize(storage, 0, count, "reserve"), false, "reserve");
}

// A draft can leave spare room on a device although the host has none.
void shrinkToFit(Storage& storage) {
  Mirror& mirror = storage.mirror();
  HostMemory old;
  Call lock(mirror.runtime(), "shrink_to_fit");
  if (storage.size != storage.capacity)
    old = reallocate(mirror, lock, storage.size, false, "shrink_to_fit");
  if (!mirror.views().conflictWith(kEverything, Access::write)) freeBeyondSize(mirror);
}

void trimDevices(Storage& storage, const char* operation) {
  const Call lock(storage.mirror().runtime(), operation);
  freeBeyondSize(storage.mirror());
}

void setSize(Storage& storage, std::size_t count, const char* operation) {
  const std::size_t size = storage.size;
  Mirror& mirror = storage.mirror();
  if (count == size) return;
  if (count < size) {
    if (count < storage.dropLimit) return shrink(mirror, count, operation);
    storage.size = count;
  } else if (isAFrequentStep(mirror.host(), count - size)) {
    std::memset(appendOnHost(storage, count - size, operation).data, 0,
                mirror.bytesOf({size, count}).size());
    mirror.host().allowZerosAround({size, count});
  } else {
    growByZeros(mirror, count, operation);
  }
}

Appended appendOnHost(Storage& storage, std::size_t count, const char* operation) {
  const std::size_t size = storage.size;
  if (size >= storage.appendLimit || count > storage.appendLimit - size)
    return claimAndAppend(storage.mirror(), count, operation);
  storage.size = size + count;
  return {storage.host + size * storage.elementSize, nullptr};
}

void assignZeros(Storage& storage, std::size_t count, const char* operation) {
  Mirror& mirror = storage.mirror();
  if (isAFrequentStep(mirror.host(), count)) {
    std::memset(assignOnHost(storage, count, operation), 0, count * storage.elementSize);
    return mirror.host().allowZerosAround({0, count});
  }
  HostMemory old;
  Call lock(mirror.runtime(), operation);
  reset(mirror, lock, count, false, operation, old);
  noteResize(mirror.host(), count);
  extendGrant(mirror, lock, {0, count}, operation);
}

std::byte* assignOnHost(Storage& storage, std::size_t count, const char* operation) {
  if (storage.dropLimit == 0 && count <= storage.appendLimit) {
    storage.size = count;
    return storage.host;
  }
  Mirror& mirror = storage.mirror();
  HostMemory old;
  Call lock(mirror.runtime(), operation);
  reset(mirror, lock, count, true, operation, old);
  acquireHost(mirror, lock, {0, count}, Access::write, operation);
  mirror.host().allowResizing({0, count});
  widenToAll(mirror, Access::write);
  return storage.host;
}

}  // namespace mirrored::detail
