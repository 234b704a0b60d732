#include "mirrored/runtime/shifting.hpp"

#include <cstring>
#include <list>
#include <new>

#include "device/error_codes.hpp"
#include "mirrored/runtime/open_write.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/capacity.hpp"
#include "runtime/mirror/device_shift.hpp"

namespace mirrored::detail {
namespace {

/// What a `Splice` does to the elements that stay.
struct Moves {
  std::list<DeviceShift> onDevices;
  std::vector<Range> onHost;      ///< Sorted, in the old numbering.
  std::vector<HeldRun> arrivals;  ///< In the new numbering.
};

// A device moves memory a hundred times as fast as the host, which can download it in less time
// than moving it would take. So the host gives up a long tail that a device has too.
Moves planMoves(Mirror& mirror, const Splice& splice, const char* operation) {
  constexpr std::size_t kMostSharedBytes = std::size_t{16} << 20;
  Moves moves;
  for (Memory device = 0; mirror.devices().wereUsed() && device < mirror.runtime().deviceCount();
       ++device)
    moves.onDevices.emplace_back(mirror, device, splice, operation);

  std::size_t shared = 0;
  mirror.validity().forEach(splice.tail(), [&](Range run, Holders holders) {
    if (holders.has(kHost) && !holders.has(kZeros) && !holders.devices().empty())
      shared += run.size();
  });
  const bool givesUp = shared * mirror.elementSize() > kMostSharedBytes;
  mirror.validity().forEach(splice.tail(), [&](Range run, Holders holders) {
    if (holders.has(kZeros) || (givesUp && !holders.devices().empty()))
      holders = holders.without(kHost);
    if (holders.has(kHost)) appendRange(moves.onHost, run);
    moves.arrivals.push_back({run.shifted(splice.offset()), holders});
  });
  if (splice.inserted != 0) {
    const std::size_t first = splice.removed.begin;
    moves.arrivals.push_back({{first, first + splice.inserted}, Holders::only(kHost)});
  }
  return moves;
}

// What cannot be undone comes last, when the least is left to fail.
void moveOnDevices(std::list<DeviceShift>& shifts, const char* operation) {
  try {
    for (const bool undoable : {true, false}) {
      for (DeviceShift& shift : shifts) {
        if (shift.canBeUndone() == undoable) shift.run();
      }
    }
  } catch (const DeviceError& error) {
    bool isUndone = true;
    for (DeviceShift& shift : shifts) isUndone = shift.undo() && isUndone;
    if (isUndone) throw;
    throw DeviceError(
        message(operation, "the later elements are partly moved (", error.what(), ')'),
        error.code());
  }
}

void moveElements(Mirror& mirror, Range range, std::size_t to) {
  std::memmove(mirror.host().at(to), mirror.host().at(range.begin), mirror.bytesOf(range).size());
}

void moveOnHost(Mirror& mirror, Lock& lock, const Splice& splice, std::vector<Range> runs,
                const void* values) {
  HostCopy& host = mirror.host();
  std::size_t bytes = splice.inserted * mirror.elementSize();
  for (const Range run : runs) {
    host.memory().noteUse(mirror.bytesOf(run.shifted(splice.offset())));
    bytes += mirror.bytesOf(run).size();
  }
  if (splice.movesUp()) std::ranges::reverse(runs);
  const auto move = [&] {
    for (const Range run : runs) moveElements(mirror, run, run.begin + splice.offset());
    if (splice.inserted != 0)
      std::memcpy(host.at(splice.removed.begin), values, splice.inserted * mirror.elementSize());
  };
  // An eviction meanwhile would download to places that the host's elements have yet to leave.
  const Range changed{splice.removed.begin, mirror.size()};
  isKnownToHost(mirror.validity(), changed) ? workOnHost(lock, bytes, move) : move();
}

/// Returns false if the lock was released before anything changed, after which the plan is void.
bool trySplice(Mirror& mirror, Lock& lock, const Splice& splice, const void* values,
               const char* operation) {
  const Range affected = splice.affected();
  const Range changed{affected.begin, std::max(splice.oldSize, splice.newSize())};
  mirror.checkKeptPointers(affected, operation);
  mirror.host().revoke(affected, Access::write);
  mirror.collectHostWrites(affected);
  if (splice.inserted != 0) mirror.allocateHost();
  Moves moves = planMoves(mirror, splice, operation);
  const bool needsHost = splice.inserted != 0 || !moves.onHost.empty();
  auto& shifts = moves.onDevices;
  if (needsHost && waitForHostWithout(shifts, mirror, lock, changed, Access::write)) return false;

  moveOnDevices(shifts, operation);
  mirror.recordShift(affected.begin, splice.newSize(), moves.arrivals);
  shifts.clear();  // the host may work with the lock released
  mirror.observer().unpoison(changed);
  moveOnHost(mirror, lock, splice, std::move(moves.onHost), values);
  mirror.observer().noteDeviceWrite({affected.begin, splice.newSize()});
  widenToAll(mirror, Access::write);
  return true;
}

void spliceElements(Mirror& mirror, const Splice& splice, const void* values,
                    const char* operation) {
  Storage& storage = mirror.storage();
  OpenWrite::checkNone(storage, splice.affected(), operation);
  // Where the host may write everything, no other memory is current and no view is open.
  if (storage.allWritable != nullptr) {
    if (splice.inserted != 0) appendOnHost(storage, splice.inserted, operation);
    moveElements(mirror, splice.tail(), splice.removed.begin + splice.inserted);
    if (splice.inserted == 0) return setSize(storage, splice.newSize(), operation);
    std::memcpy(mirror.host().at(splice.removed.begin), values,
                splice.inserted * storage.elementSize);
    return;
  }
  HostMemory old;
  Call lock(mirror.runtime(), operation);
  mirror.views().check(splice.affected(), Access::write, operation);
  old = growCapacity(mirror, lock, splice.newSize(), true, operation);
  while (!trySplice(mirror, lock, splice, values, operation)) {
  }
}

void announceHostShift(Mirror& mirror, std::size_t first) {
  if (!mirror.observer().findsWaste()) return;
  const Lock lock = mirror.runtime().lock();
  mirror.collectHostWrites({first, mirror.size()});
  mirror.observer().noteHostShift(first);
}

}  // namespace

void insertElements(Storage& storage, std::size_t index, const void* values, std::size_t count) {
  const char* const operation = "insertAt";
  checkedSize(storage, storage.size, count, operation);
  if (index != storage.size)
    return spliceElements(storage.mirror(), {{index, index}, count, storage.size}, values,
                          operation);
  std::memcpy(appendOnHost(storage, count, operation).data, values, count * storage.elementSize);
}

void eraseElements(Storage& storage, Range range) {
  const char* const operation = "eraseAt";
  if (range.end == storage.size) return setSize(storage, range.begin, operation);
  spliceElements(storage.mirror(), {range, 0, storage.size}, nullptr, operation);
}

void shiftDownOnHost(Storage& storage, Range gap) {
  if (gap.empty() || gap.end == storage.size) return;
  Mirror& mirror = storage.mirror();
  announceHostShift(mirror, gap.begin);
  moveElements(mirror, {gap.end, storage.size}, gap.begin);
}

// The new elements are put aside if there is room, so that the others move only once.
void rotateOnHost(Storage& storage, std::size_t first, std::size_t middle) {
  if (first == middle || middle == storage.size) return;
  Mirror& mirror = storage.mirror();
  const HostCopy& host = mirror.host();
  announceHostShift(mirror, first);
  const std::size_t bytes = mirror.bytesOf({middle, storage.size}).size();
  const std::unique_ptr<std::byte[]> aside(new (std::nothrow) std::byte[bytes]);
  if (!aside) {
    std::rotate(host.at(first), host.at(middle), host.at(storage.size));
    return;
  }
  std::memcpy(aside.get(), host.at(middle), bytes);
  moveElements(mirror, {first, middle}, first + (storage.size - middle));
  std::memcpy(host.at(first), aside.get(), bytes);
}

}  // namespace mirrored::detail
