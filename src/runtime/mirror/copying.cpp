#include <optional>

#include "runtime/mirror/mirror.hpp"

// One container is assigned to another within each memory that has it. All the memory is found
// first, and the target keeps its old state until every copy on a device is queued.
namespace mirrored::detail {
namespace {

constexpr const char* kCopy = "copy";

struct CopyOnDevice {
  Transfer transfer;
  Hold from;
  Hold to;
};

// Leaves out what a device has no room for.
void reserveCopies(Mirror& source, Mirror& target, Memory device,
                   std::vector<CopyOnDevice>& copies) {
  const auto isWorthCopying = [=](Holders h) { return h.has(device) && !h.has(kZeros); };
  std::vector<Range> runs;
  source.segmentsOn(device).forEach({0, source.size}, [&](Range run, const auto& allocation) {
    if (allocation) runs.push_back(run);
  });
  for (const Range run : runs) {
    Transfer transfer{device, device, rangesWhere(source.validity(), run, isWorthCopying)};
    if (transfer.ranges.empty()) continue;
    Hold from(source.allocationFor(device, run));
    if (Hold to = target.tryReserve(device, {run, {}})) {
      copies.push_back({std::move(transfer), std::move(from), std::move(to)});
    }
  }
}

// The host copies what it has, and what no device will.
Transfer planCopyOnHost(Mirror& source, std::span<const CopyOnDevice> copies) {
  const Range contents{0, source.size};
  Validity copied;
  for (const CopyOnDevice& copy : copies) commitCopy(copied, copy.transfer);
  for (const Range left : rangesWhere(copied, contents, [](Holders h) { return h.empty(); })) {
    const auto isNotZero = [](Holders h) { return !h.has(kZeros); };
    for (const Range range : rangesWhere(source.validity(), left, isNotZero))
      source.fetch(range, kHost);
  }
  const auto isWorthCopying = [](Holders h) { return h.has(kHost) && !h.has(kZeros); };
  return {kHost, kHost, rangesWhere(source.validity(), contents, isWorthCopying)};
}

// If this fails half way, what only the device had is old or new, and all else is old.
void overwriteOnDevice(Mirror& source, Mirror& target, const Transfer& transfer) {
  for (const Range range : transfer.ranges) {
    target.validity().update(range, [&](Holders holders) {
      return holders == Holders::only(transfer.to) ? holders : holders.without(transfer.to);
    });
  }
  source.copyTo(target, transfer);
}

// Returns false if the lock was released, after which the plan may no longer hold.
bool tryAssign(Mirror& source, Mirror& target, Lock& lock) {
  const Range contents{0, source.size};
  source.views.check(contents, Access::read, kCopy);
  target.views.check({0, target.size}, Access::write, kCopy);
  source.checkWatched(contents, kCopy);
  source.noticeWrites(contents);

  std::vector<CopyOnDevice> copies;
  for (Memory device = 0; device < source.runtime.deviceCount(); ++device) {
    reserveCopies(source, target, device, copies);
  }
  const Transfer onHost = planCopyOnHost(source, copies);
  const bool needsHost = !onHost.ranges.empty();
  const bool grows = source.size > target.capacity;
  if (needsHost && source.waitForHost(lock, contents, Access::read)) return false;
  if ((needsHost || grows) && target.waitForHost(lock, contents, Access::write)) return false;
  std::optional<Room> room;
  if (grows) {
    target.checkWatched({0, target.size}, kCopy);
    room = target.makeRoom(source.size, needsHost);
  } else if (needsHost) {
    target.allocateHost();
  }
  for (const CopyOnDevice& copy : copies) overwriteOnDevice(source, target, copy.transfer);

  target.truncate(0);
  if (room) target.moveTo(std::move(*room));
  target.size = source.size;
  target.endLoan({}, Access::write);
  source.copyTo(target, onHost);
  for (const CopyOnDevice& copy : copies) commitCopy(target.validity(), copy.transfer);
  commitCopy(target.validity(), onHost);
  target.poisonStale(contents);
  return true;
}

}  // namespace

void Storage::assign(Storage& source) {
  Mirror& from = mirrorOf(source);
  Mirror& to = mirrorOf(*this);
  const Cause cause(to.runtime.tracer(), kCopy);
  if (&from.runtime != &to.runtime) {
    source.copyToHost({0, source.size});
    std::copy_n(source.host, source.size * from.elementSize, assignOnHost(source.size, kCopy));
    return;
  }
  Lock lock = to.runtime.lock();
  while (!tryAssign(from, to, lock)) {
  }
}

}  // namespace mirrored::detail
