#include "mirrored/runtime/resizing.hpp"

#include "mirrored/device/message.hpp"
#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {
namespace {

std::size_t grownCapacity(const Mirror& mirror, std::size_t needed) {
  return std::max(needed, std::min(2 * mirror.size(), kMaxBytes / mirror.elementSize()));
}

/// Does all that can fail or block of a change of capacity, and changes no value.
Room prepareRoom(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                 const char* operation) {
  const Range contents{0, mirror.size()};
  mirror.views().check(contents, Access::write, operation);
  while (waitForHost(mirror, lock, kEverything, Access::write)) {
  }
  mirror.checkKeptPointers(contents, operation);
  mirror.collectHostWrites(contents);
  return mirror.host().makeRoom(mirror.runtime(), capacity, needsHost);
}

/// Changes the capacity, and returns the host's old memory.
HostMemory reallocate(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                      const char* operation) {
  return mirror.moveTo(prepareRoom(mirror, lock, capacity, needsHost, operation));
}

/// Replaces the contents by `count` zeros.
void reset(Mirror& mirror, Lock& lock, std::size_t count, bool needsHost, const char* operation) {
  checkedSize(mirror.storage(), 0, count, operation);
  mirror.views().check({0, mirror.size()}, Access::write, operation);
  if (count > mirror.capacity()) {
    Room room = prepareRoom(mirror, lock, count, needsHost, operation);
    mirror.truncate(0);
    mirror.moveTo(std::move(room));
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

void reserveCapacity(Storage& storage, std::size_t count) {
  if (count <= storage.capacity) return;
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), "reserve");
  reallocate(mirror, lock, checkedSize(storage, 0, count, "reserve"), false, "reserve");
}

// A draft can leave spare room on a device although the host has none.
void shrinkToFit(Storage& storage) {
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), "shrink_to_fit");
  if (storage.size != storage.capacity)
    reallocate(mirror, lock, storage.size, false, "shrink_to_fit");
  if (!mirror.views().conflictWith(kEverything, Access::write)) freeBeyondSize(mirror);
}

void trimDevices(Storage& storage, const char* operation) {
  const Call lock(storage.mirror().runtime(), operation);
  freeBeyondSize(storage.mirror());
}

void setSize(Storage& storage, std::size_t count, const char* operation) {
  const std::size_t size = storage.size;
  if (count == size) return;
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), operation);
  if (count < size) {
    mirror.views().check({count, size}, Access::write, operation);
    mirror.truncate(count);
    return;
  }
  const Range added{size, checkedSize(storage, 0, count, operation)};
  if (count > storage.capacity)
    reallocate(mirror, lock, grownCapacity(mirror, count), false, operation);
  mirror.truncate(size);
  mirror.grow(count);
  extendGrant(mirror, lock, added, operation);
}

Appended appendOnHost(Storage& storage, std::size_t count, const char* operation) {
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), operation);
  const std::size_t needed = checkedSize(storage, storage.size, count, operation);
  Appended appended;
  if (needed > storage.capacity) {
    const auto previous = std::make_shared<HostMemory>();
    *previous = reallocate(mirror, lock, grownCapacity(mirror, needed), true, operation);
    appended.previous = previous;
  }
  // The host claims all the spare capacity, so that the next appends need no bookkeeping.
  acquireHost(mirror, lock, {storage.size, storage.capacity}, Access::write, operation);
  appended.data = mirror.host().at(storage.size);
  mirror.grow(needed);
  mirror.host().allowAppends();
  return appended;
}

void assignZeros(Storage& storage, std::size_t count, const char* operation) {
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), operation);
  reset(mirror, lock, count, false, operation);
  extendGrant(mirror, lock, {0, count}, operation);
}

std::byte* assignOnHost(Storage& storage, std::size_t count, const char* operation) {
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), operation);
  reset(mirror, lock, count, true, operation);
  acquireHost(mirror, lock, {0, count}, Access::write, operation);
  return storage.host;
}

}  // namespace mirrored::detail
