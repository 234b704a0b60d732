#include <cstring>

#include "mirrored/device/message.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

std::size_t grownCapacity(const Mirror& mirror, std::size_t needed) {
  return std::max(needed, std::min(2 * mirror.size, kMaxBytes / mirror.elementSize));
}

HostMemory reallocate(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                      const char* operation) {
  return mirror.moveTo(mirror.prepareRoom(lock, capacity, needsHost, operation));
}

// Leaves `count` lazy zeros.
void reset(Mirror& mirror, Lock& lock, std::size_t count, bool needsHost, const char* operation) {
  mirror.checkedSize(0, count, operation);
  mirror.views.check({0, mirror.size}, Access::write, operation);
  if (count > mirror.capacity) {
    Room room = mirror.prepareRoom(lock, count, needsHost, operation);
    mirror.truncate(0);
    mirror.moveTo(std::move(room));
  }
  if (needsHost) mirror.allocateHost();
  mirror.truncate(0);
  mirror.size = count;
}

}  // namespace

std::size_t Mirror::checkedSize(std::size_t count, std::size_t added, const char* operation) const {
  const std::size_t most = kMaxBytes / elementSize;
  if (added > most - count) {
    throw std::length_error(message(operation, count, " + ", added, " elements of ", elementSize,
                                    " bytes exceed max_size(), ", most));
  }
  return count + added;
}

Room Mirror::prepareRoom(Lock& lock, std::size_t count, bool needsHost, const char* operation) {
  const Range contents{0, size};
  views.check(contents, Access::write, operation);
  while (waitForHost(lock, kEverything, Access::write)) {
  }
  checkWatched(contents, operation);
  noticeWrites(contents);
  return makeRoom(count, needsHost);
}

Room Mirror::makeRoom(std::size_t count, bool needsHost) {
  const int shift = blockShift(elementSize);
  return {
      count,
      needsHost || host != nullptr ? runtime.allocateHost((count + 1) * elementSize) : HostMemory(),
      BlockFlags(count, shift), BlockWrites(count, shift)};
}

HostMemory Mirror::moveTo(Room room) {
  truncate(size);
  validity().forEach({0, size}, [&](Range run, Holders holders) {
    if (!holders.has(kHost) || holders.has(kZeros)) return;
    const Range bytes = bytesOf(run);
    room.host.noteUse(bytes);
    std::memcpy(room.host.data() + bytes.begin, host + bytes.begin, bytes.size());
  });
  invalidatePointers();
  capacity = room.capacity;
  blockFlags = std::move(room.readable);
  blockWrites = std::move(room.writable);
  blocks = blockFlags.data();
  writable = blockWrites.allowed();
  written = blockWrites.marks();
  return room.host.data() == nullptr ? HostMemory() : adoptHost(std::move(room.host));
}

void Mirror::truncate(std::size_t first) {
  const Range tail{first, kEverything.end};
  revokeHost(tail, Access::write);
  forgetPointers(tail);
  validity().update(
      tail, [](Holders holders) { return holders.has(kZeros) ? holders : Holders::only(kZeros); });
  unpoison({first, size});  // `&v[v.size()]` reads an element
  if (waste) waste->forget(tail);
  size = first;
  appendLimit = 0;
}

void Storage::reserve(std::size_t count) {
  if (count <= capacity) return;
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, "reserve");
  reallocate(mirror, lock, mirror.checkedSize(0, count, "reserve"), false, "reserve");
}

void Storage::shrinkToFit() {
  if (size == capacity) return;
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, "shrink_to_fit");
  reallocate(mirror, lock, size, false, "shrink_to_fit");
  mirror.trimDevices();
}

void Storage::resize(std::size_t count, const char* operation) {
  if (count == size) return;
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, operation);
  if (count < size) {
    mirror.views.check({count, size}, Access::write, operation);
    mirror.truncate(count);
    return;
  }
  const Range added{size, mirror.checkedSize(0, count, operation)};
  if (count > capacity) {
    reallocate(mirror, lock, grownCapacity(mirror, count), false, operation);
  }
  mirror.truncate(size);
  size = count;
  mirror.extendLoan(lock, added, operation);
}

Appended Storage::append(std::size_t count, const char* operation) {
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, operation);
  const std::size_t needed = mirror.checkedSize(size, count, operation);
  Appended appended;
  if (needed > capacity) {
    const auto previous = std::make_shared<HostMemory>();
    *previous = reallocate(mirror, lock, grownCapacity(mirror, needed), true, operation);
    appended.previous = previous;
  }
  // The host claims all the spare capacity, so that the next appends need no bookkeeping.
  mirror.acquireHost(lock, {size, capacity}, Access::write, operation);
  appended.data = host + size * mirror.elementSize;
  size = needed;
  appendLimit = capacity;
  return appended;
}

void Storage::assignZeros(std::size_t count, const char* operation) {
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, operation);
  reset(mirror, lock, count, false, operation);
  mirror.extendLoan(lock, {0, count}, operation);
}

std::byte* Storage::assignOnHost(std::size_t count, const char* operation) {
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime, operation);
  reset(mirror, lock, count, true, operation);
  mirror.acquireHost(lock, {0, count}, Access::write, operation);
  return host;
}

}  // namespace mirrored::detail
