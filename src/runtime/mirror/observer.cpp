#include "runtime/mirror/observer.hpp"

#include "device/stale_memory.hpp"

namespace mirrored::detail {

Observer::Observer(const Runtime& runtime, const Storage& storage, const Label& label,
                   const Validity& validity, HostCopy& host)
    : runtime_(runtime),
      storage_(storage),
      validity_(validity),
      host_(host),
      watched_(storage.elementSize) {
  if (const Tracer* const tracer = runtime.tracer())
    waste_ = std::make_unique<WasteFinder>(*tracer, label, storage.elementSize);
}

void Observer::noteHostAccess(Range range, Access access) {
  if (!reads(access)) unpoison(range);
  watch(range);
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
  for (const Range run : notHostOnly(validity_, range))
    waste_->noteMarked(storage_.host, run, culprit);
}

void Observer::noteDeviceWrite(Range range) {
  watch(range);
  poisonStale(range);
  if (waste_) waste_->forget(range);
}

void Observer::noteTransfer(const Transfer& transfer) {
  if (waste_ && transfer.from == kHost) waste_->noteUpload(storage_.host, transfer);
}

void Observer::noteEviction(Range range, Memory device) {
  if (!waste_) return;
  for (const Range held : heldBy(validity_, range, device)) waste_->noteEvicted(held, device);
}

void Observer::noteWholeRead(Range range, Holders readers) {
  if (!waste_) return;
  std::size_t sent = 0;
  validity_.forEach(range, [&](Range run, Holders holders) {
    if (!holders.has(kZeros)) sent += run.size() * readers.without(holders).size();
  });
  waste_->noteSentWhole(range, sent);
}

void Observer::noteTruncation(std::size_t first) {
  const Range tail{first, kEverything.end};
  unwatch(tail);
  unpoison({first, storage_.size});  // `&v[v.size()]` reads an element
  if (waste_) waste_->forget(tail);
}

void Observer::watch(Range range) {
  if (!runtime_.checking || !host_.exists() || runtime_.sharesHost()) return;
  std::vector<Fence> downloads;
  host_.uses().collectConflicts(range, Access::read, downloads);
  for (const Fence& download : downloads) download.wait();
  for (const Range run : notHostOnly(validity_, range)) {
    for (const Range piece : host_.granted().uncovered(run))
      watched_.take(storage_.host, piece, storage_.capacity);
  }
}

// Whole blocks are compared first, which is much quicker where nothing has changed.
std::vector<Range> Observer::takeStrayWrites(Range range) {
  std::vector<Range> written;
  for (const Range block : watched_.changes(storage_.host, range, host_.blockLength())) {
    for (const Range elements : watched_.changes(storage_.host, block, 1)) {
      written.push_back(elements);
      unwatch(elements);
    }
  }
  return written;
}

Range Observer::writtenUnderUpload(Range range) {
  const auto isBeingRead = [&](Range run) { return !host_.uses().isFreeFor(run, Access::write); };
  Range written;
  if (!isWatching() || !isBeingRead(range)) return written;
  for (const Range elements : watched_.changes(storage_.host, range, 1)) {
    if (isBeingRead(elements)) written = written.hull(elements);
  }
  return written;
}

void Observer::poisonStale(Range range) const {
  if (!poisonsStaleMemory() || !host_.exists()) return;
  validity_.allLacking(range, kHost, [&](Range run, Holders) {
    poisonMemory(host_.at(run.begin), run.size() * storage_.elementSize);
    return true;
  });
}

void Observer::unpoison(Range range) const {
  if (host_.exists()) unpoisonMemory(host_.at(range.begin), range.size() * storage_.elementSize);
}

}  // namespace mirrored::detail
