#include "runtime/mirror/observer.hpp"

#include "device/stale_memory.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {

Observer::Observer(Mirror& mirror) : mirror_(mirror) {
  if (const Tracer* const tracer = mirror.runtime().tracer())
    waste_ = std::make_unique<WasteFinder>(*tracer, mirror.label(), mirror.elementSize());
}

const Storage& Observer::storage() const { return mirror_.storage(); }
const Validity& Observer::validity() const { return mirror_.validity(); }
HostCopy& Observer::host() const { return mirror_.host(); }

// What is only written needs no watching: that write is recorded next.
void Observer::noteHostAccess(Range range, Access access) {
  reads(access) ? watch(range) : unpoison(range);
}

void Observer::noteHostWrite(Range range) {
  unwatch(range);
  if (waste_) waste_->noteHostWrite(range);
}

void Observer::noteMarks(std::span<const Range> blocks) {
  if (!waste_) return;
  for (const Range run : blocks) waste_->noteHostWrite(run);
}

void Observer::noteWholesaleWrite(Range range, Waste culprit) {
  if (!waste_) return;
  for (const Range run : notHostOnly(validity(), range))
    waste_->noteMarked(storage().host, run, culprit);
}

void Observer::noteHostShift(std::size_t first) {
  if (!waste_) return;
  const auto isOnADevice = [](Holders holders) { return !holders.devices().empty(); };
  for (const Range run : rangesWhere(validity(), {first, storage().size}, isOnADevice))
    waste_->noteMarked(storage().host, run, Waste::shiftedOnHost);
  waste_->noteShift(storage().host, first);
}

void Observer::noteDeviceWrite(Range range) {
  watch(range);
  poisonStale(range);
  if (waste_) waste_->forget(range);
}

void Observer::noteTransfer(const Transfer& transfer) {
  if (waste_ && transfer.from == kHost) waste_->noteUpload(storage().host, transfer);
}

void Observer::noteEviction(Range range, Memory device) {
  if (!waste_) return;
  for (const Range held : heldBy(validity(), range, device)) waste_->noteEvicted(held, device);
}

void Observer::noteWholeRead(Range range, Holders readers) {
  if (!waste_) return;
  std::size_t sent = 0;
  validity().forEach(range, [&](Range run, Holders holders) {
    if (!holders.has(kZeros)) sent += run.size() * readers.without(holders).size();
  });
  waste_->noteSentWhole(range, sent);
}

void Observer::noteTruncation(std::size_t first) {
  const Range tail{first, kEverything.end};
  unwatch(tail);
  unpoison({first, storage().size});  // `&v[v.size()]` reads an element
  if (waste_) waste_->forget(tail);
}

void Observer::watch(Range range) {
  if (!mirror_.runtime().checking || !host().exists() || mirror_.runtime().sharesHost()) return;
  std::vector<Fence> downloads;
  host().collectConflicts(range, Access::read, downloads);
  for (const Fence& download : downloads) download.wait();
  for (const Range run : notHostOnly(validity(), range)) {
    for (const Range piece : host().granted().uncovered(run))
      watched_.make().take(storage(), piece, storage().capacity);
  }
}

// Whole blocks are compared first, which is much quicker where nothing has changed.
std::vector<Range> Observer::takeStrayWrites(Range range) {
  std::vector<Range> written;
  for (const Range block : watched_->changes(storage().host, range, host().blockLength())) {
    for (const Range elements : watched_->changes(storage().host, block, 1)) {
      written.push_back(elements);
      unwatch(elements);
    }
  }
  return written;
}

Range Observer::writtenUnderUpload(Range range) {
  const auto isBeingRead = [&](Range run) { return !host().isFreeFor(run, Access::write); };
  Range written;
  if (!isWatching() || !isBeingRead(range)) return written;
  for (const Range elements : watched_->changes(storage().host, range, 1)) {
    if (isBeingRead(elements)) written = written.hull(elements);
  }
  return written;
}

void Observer::poisonStale(Range range) const {
  if (!poisonsStaleMemory() || !host().exists()) return;
  validity().allLacking(range, kHost, [&](Range run, Holders) {
    poisonMemory(host().at(run.begin), run.size() * storage().elementSize);
    return true;
  });
}

void Observer::unpoison(Range range) const {
  if (host().exists()) unpoisonMemory(host().at(range.begin), range.size() * storage().elementSize);
}

}  // namespace mirrored::detail
