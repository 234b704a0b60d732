#include <cstring>

#include "device/message.hpp"
#include "runtime/mirror.hpp"

namespace mirrored::detail {
namespace {

enum class Keep : bool { nothing, contents };

std::size_t grownCapacity(const Mirror& mirror, std::size_t needed) {
  return std::max(needed, std::min(2 * mirror.size, kMaxBytes / mirror.elementSize));
}

// Discards the values from `first` on.
void truncate(Mirror& mirror, std::size_t first) {
  const Range tail{first, kEverything.end};
  mirror.revokeHost(tail, Access::write);
  mirror.forgetPointers(tail);
  mirror.validity().update(
      tail, [](Holders holders) { return holders.has(kZeros) ? holders : Holders::only(kZeros); });
  mirror.size = first;
  mirror.appendLimit = 0;
}

// Moves the host copy. Whatever can fail comes before the first change. Device copies stay.
HostMemory reallocate(Mirror& mirror, Lock& lock, std::size_t capacity, Keep keep, bool needsHost,
                      const char* operation) {
  const Range contents{0, mirror.size};
  mirror.views.check(contents, Access::write, operation);
  while (mirror.waitForHost(lock, kEverything, Access::write)) {
  }
  mirror.checkWatched(contents, operation);
  mirror.noticeWrites(contents);

  const int shift = blockShift(mirror.elementSize);
  HostMemory memory;
  if (needsHost || mirror.host != nullptr) memory = HostMemory((capacity + 1) * mirror.elementSize);
  BlockFlags readable(capacity, shift);
  BlockWrites writable(capacity, shift);

  truncate(mirror, keep == Keep::contents ? mirror.size : 0);
  mirror.validity().forEach({0, mirror.size}, [&](Range run, Holders holders) {
    if (!holders.has(kHost) || holders.has(kZeros)) return;
    const Range bytes = mirror.bytesOf(run);
    memory.noteUse(bytes);
    std::memcpy(memory.data() + bytes.begin, mirror.host + bytes.begin, bytes.size());
  });
  mirror.invalidatePointers();
  mirror.setCapacity(capacity, std::move(readable), std::move(writable));
  return memory.data() == nullptr ? HostMemory() : mirror.adoptHost(std::move(memory));
}

// Leaves `count` lazy zeros.
void reset(Mirror& mirror, Lock& lock, std::size_t count, bool needsHost, const char* operation) {
  mirror.checkedSize(0, count, operation);
  mirror.views.check({0, mirror.size}, Access::write, operation);
  if (count > mirror.capacity) reallocate(mirror, lock, count, Keep::nothing, needsHost, operation);
  if (needsHost) mirror.allocateHost();
  truncate(mirror, 0);
  mirror.size = count;
}

// Gives `target` what `device` has of `source`. Without room there, the host takes it.
void copyOnDevice(Mirror& source, Mirror& target, Memory device) {
  const Range contents{0, source.size};
  const auto isWorthCopying = [=](Holders h) { return h.has(device) && !h.has(kZeros); };
  std::vector<Range> runs;
  source.segmentsOn(device).forEach(contents, [&](Range run, const auto& allocation) {
    if (allocation) runs.push_back(run);
  });
  for (const Range run : runs) {
    const Transfer transfer{device, device, rangesWhere(source.validity(), run, isWorthCopying)};
    if (transfer.ranges.empty()) continue;
    const Hold from(source.allocationFor(device, run));
    const Hold to = target.tryReserve(device, {run, run});
    if (!to) continue;
    source.copyTo(target, transfer);
    for (const Range range : transfer.ranges) {
      target.validity().update(
          range, [=](Holders h) { return h.has(kZeros) ? Holders::only(device) : h.with(device); });
    }
  }
}

// Gives `target` what the host has of `source`, and what no device had room for.
void copyOnHost(Mirror& source, Mirror& target, Lock& lock) {
  const Range contents{0, source.size};
  const auto isZero = [](Holders holders) { return holders.has(kZeros); };
  for (const Range unfilled : rangesWhere(target.validity(), contents, isZero)) {
    for (const Range range : rangesWhere(source.validity(), unfilled, std::not_fn(isZero))) {
      source.fetch(range, kHost);
    }
  }
  const Transfer transfer{kHost, kHost, rangesWhere(source.validity(), contents, [](Holders h) {
                            return h.has(kHost) && !h.has(kZeros);
                          })};
  if (transfer.ranges.empty()) return;
  target.allocateHost();
  while (source.waitForHost(lock, contents, Access::read) ||
         target.waitForHost(lock, contents, Access::write)) {
  }
  source.copyTo(target, transfer);
  for (const Range range : transfer.ranges) {
    target.validity().update(
        range, [](Holders h) { return h.has(kZeros) ? Holders::only(kHost) : h.with(kHost); });
  }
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

void Mirror::setCapacity(std::size_t count, BlockFlags forReading, BlockWrites forWriting) {
  capacity = count;
  blockFlags = std::move(forReading);
  blockWrites = std::move(forWriting);
  blocks = blockFlags.data();
  writable = blockWrites.allowed();
  written = blockWrites.marks();
}

void Storage::reserve(std::size_t count) {
  if (count <= capacity) return;
  Mirror& mirror = mirrorOf(*this);
  Lock lock = mirror.runtime.lock();
  reallocate(mirror, lock, mirror.checkedSize(0, count, "reserve"), Keep::contents, false,
             "reserve");
}

void Storage::shrinkToFit() {
  if (size == capacity) return;
  Mirror& mirror = mirrorOf(*this);
  Lock lock = mirror.runtime.lock();
  reallocate(mirror, lock, size, Keep::contents, false, "shrink_to_fit");
  mirror.trimDevices();
}

void Storage::resize(std::size_t count, const char* operation) {
  if (count == size) return;
  Mirror& mirror = mirrorOf(*this);
  Lock lock = mirror.runtime.lock();
  if (count < size) {
    mirror.views.check({count, size}, Access::write, operation);
    truncate(mirror, count);
    return;
  }
  const Range added{size, mirror.checkedSize(0, count, operation)};
  if (count > capacity) {
    reallocate(mirror, lock, grownCapacity(mirror, count), Keep::contents, false, operation);
  }
  truncate(mirror, size);
  size = count;
  mirror.extendLoan(lock, added, operation);
}

Appended Storage::append(std::size_t count, const char* operation) {
  Mirror& mirror = mirrorOf(*this);
  Lock lock = mirror.runtime.lock();
  const std::size_t needed = mirror.checkedSize(size, count, operation);
  Appended appended;
  if (needed > capacity) {
    const auto previous = std::make_shared<HostMemory>();
    *previous =
        reallocate(mirror, lock, grownCapacity(mirror, needed), Keep::contents, true, operation);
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
  Lock lock = mirror.runtime.lock();
  reset(mirror, lock, count, false, operation);
  mirror.extendLoan(lock, {0, count}, operation);
}

std::byte* Storage::assignOnHost(std::size_t count, const char* operation) {
  Mirror& mirror = mirrorOf(*this);
  Lock lock = mirror.runtime.lock();
  reset(mirror, lock, count, true, operation);
  mirror.acquireHost(lock, {0, count}, Access::write, operation);
  return host;
}

void Storage::assign(Storage& source) {
  const char* const operation = "copy";
  Mirror& from = mirrorOf(source);
  Mirror& to = mirrorOf(*this);
  const Range contents{0, source.size};
  if (&from.runtime != &to.runtime) {
    source.copyToHost(contents);
    std::copy_n(source.host, source.size * from.elementSize, assignOnHost(source.size, operation));
    return;
  }
  Lock lock = to.runtime.lock();
  from.views.check(contents, Access::read, operation);
  from.checkWatched(contents, operation);
  from.noticeWrites(contents);
  const bool needsHost = !everywhere(from.validity(), contents, [](Holders holders) {
    return holders.has(kZeros) || !holders.has(kHost);
  });
  reset(to, lock, source.size, needsHost, operation);
  to.endLoan({}, Access::write);
  for (Memory device = 0; device < to.runtime.deviceCount(); ++device) {
    copyOnDevice(from, to, device);
  }
  copyOnHost(from, to, lock);
}

}  // namespace mirrored::detail
