#include "runtime/mirror/device_access.hpp"

namespace mirrored::detail {
namespace {

void orderAfterConflicts(const Need& need, Allocation& allocation) {
  if (need.stream != nullptr) allocation.uses().orderBefore(*need.stream, need.range, need.access);
}

void recordWrite(const Need& need, Allocation& allocation) {
  for (const Range run : need.written.empty() ? std::span(&need.range, 1) : need.written) {
    allocation.recordedUses().noteOverwritten(run);
    need.isReplica ? need.mirror->recordReplica(run, need.device)
                   : need.mirror->recordDeviceWrite(run, need.device);
  }
}

}  // namespace

// Returns whether every need has room.
bool DeviceAccess::holdWhatHasRoom() {
  bool complete = true;
  for (auto& [need, hold] : entries_) {
    if (need.range.empty()) continue;
    hold.reset(need.mirror->devices().find(need.device, need.range));
    complete = complete && hold;
  }
  return complete;
}

// The bytes that have no room yet, of the needs of other mirrors on the same device.
std::size_t DeviceAccess::bytesLackingBeside(const Need& need) const {
  std::size_t bytes = 0;
  for (const auto& [other, hold] : entries_) {
    if (hold || other.range.empty() || other.device != need.device || other.mirror == need.mirror)
      continue;
    std::size_t lacking = other.range.size();
    other.mirror->devices().forEach(other.device, other.range,
                                    [&](Range run, Allocation&) { lacking -= run.size(); });
    bytes += lacking * other.mirror->elementSize();
  }
  return bytes;
}

// Needs that overlap in one mirror must share an allocation.
Reservation DeviceAccess::reservationFor(const Need& need) const {
  Range needed = need.range;
  for (Range before; before != needed;) {
    before = needed;
    for (const auto& [other, hold] : entries_) {
      if (other.mirror == need.mirror && other.device == need.device &&
          other.range.overlaps(needed)) {
        needed = needed.hull(other.range);
      }
    }
  }
  if (need.welcome.empty()) return {needed, {}, need.lane};
  return {needed, need.welcome.hull(needed), need.lane, bytesLackingBeside(need)};
}

// What has room already is held first, so that making room for the rest does not evict it.
bool DeviceAccess::tryReserve() {
  if (holdWhatHasRoom()) return true;
  for (auto& [need, hold] : entries_) {
    if (need.range.empty()) continue;
    hold = need.mirror->devices().tryReserve(need.device, reservationFor(need));
    if (!hold) return false;
  }
  // A later need may have moved an earlier one into a larger allocation.
  return holdWhatHasRoom();
}

bool DeviceAccess::tryOpen() {
  if (!tryReserve()) return false;
  for (const auto& [need, hold] : entries_) {
    if (!hold) continue;
    const bool readsRuns = !need.written.empty() && reads(need.access);
    need.mirror->prepareForDevice(need.range, readsRuns ? Access::write : need.access, need.device,
                                  operation_);
    if (readsRuns) need.mirror->fetchRuns(need.written, need.device);
  }
  for (const auto& [need, hold] : entries_) {
    if (hold) orderAfterConflicts(need, *hold);
  }
  return true;
}

void DeviceAccess::reserve() {
  if (!tryReserve()) throwNoRoom();
}

void DeviceAccess::open() {
  if (!tryOpen()) throwNoRoom();
}

void DeviceAccess::throwNoRoom() const {
  const Need& lacking = std::ranges::find_if(entries_, [](const Entry& entry) {
                          return !entry.hold && !entry.need.range.empty();
                        })->need;
  Device& device = lacking.mirror->runtime().device(lacking.device);
  device.throwNoRoom(lacking.mirror->bytesOf(lacking.range).size(), operation_);
}

std::byte* DeviceAccess::tryRenew(std::size_t number) {
  const Need& need = entries_[number].need;
  if (need.range.empty() || need.range != Range{0, need.mirror->size()}) return nullptr;
  Hold successor = need.mirror->devices().tryMakeSuccessor(need.device);
  if (!successor) return nullptr;
  need.mirror->giveUp(need.device, {need.range.end, kEverything.end});
  return successors_.emplace_back(number, std::move(successor)).second->at(0);
}

void DeviceAccess::commit(std::size_t number, const Fence& done) {
  auto& [need, hold] = entries_[number];
  if (!hold) return;
  hold->uses().add(need.range, need.access, done);
  for (auto& [renewed, successor] : successors_) {
    if (renewed != number) continue;
    successor->uses().add(need.range, Access::write, done);
    need.mirror->devices().adopt(*successor);
    hold = std::move(successor);
  }
  if (writes(need.access)) recordWrite(need, *hold);
}

Hold DeviceAccess::commitUnfinished(std::size_t number) {
  auto& [need, hold] = entries_[number];
  if (writes(need.access)) recordWrite(need, *hold);
  return std::move(hold);
}

}  // namespace mirrored::detail
