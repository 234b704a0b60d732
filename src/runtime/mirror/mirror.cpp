#include "runtime/mirror/mirror.hpp"

#include <cassert>
#include <cstring>
#include <utility>

#include "mirrored/device/message.hpp"
#include "mirrored/runtime/open_write.hpp"
#include "runtime/mirror/mirror_copies.hpp"

namespace mirrored::detail {

namespace {

std::unique_ptr<Label> labelIfTraced(const std::shared_ptr<Runtime>& runtime) {
  if (runtime->tracer() == nullptr || runtime.use_count() == 0) return nullptr;
  return std::make_unique<Label>(newLabel(runtime->tracer(), "container"));
}

}  // namespace

Mirror::Mirror(std::shared_ptr<Runtime> runtime, std::size_t elementSize)
    : runtime_(std::move(runtime)), storage_(*this, elementSize), label_(labelIfTraced(runtime_)) {}

// Once the allocations are gone, no other thread can reach this mirror by evicting one.
Mirror::~Mirror() {
  if (!devices_.wereUsed()) return;
  const Lock lock = runtime_->lockToRelease();
  devices_.clear();
}

const Label& Mirror::label() const {
  static const Label& unnamed = *new Label(newLabel(nullptr, "container"));
  return label_ ? *label_ : unnamed;
}

void Mirror::setLabel(Label label) {
  if (!label_) label_ = std::make_unique<Label>();
  *label_ = std::move(label);
}

void Mirror::setWorkLayout(WorkLayout layout) {
  if (layout != *workLayout_) workLayout_.make() = std::move(layout);
}

void Mirror::checkInvariants([[maybe_unused]] Range changed) const {
  assert(size() <= capacity());
  assert(host_.agreesWith(validity(), changed));
  assert(devices_.agreeWith(validity(), changed));
  assert(isKnownToHost(validity(), changed.intersect({size(), kEverything.end})) &&
         "a device holds changes beyond the size");
}

std::uint64_t Mirror::writeCount(Range range) {
  host_.revoke(range, Access::read);
  collectHostWrites(range);  // or collecting them later would count as a new write
  return directory_.writeCount();
}

void Mirror::allocateHost() {
  if (host_.exists()) return;
  host_.allocate(*runtime_);
  directory_.recordZeroedHost();
  observer_.poisonStale({0, size()});
  checkInvariants(kEverything);
}

void Mirror::fetch(Range range, Memory to) {
  if (!isCurrent(validity(), range, to)) fetchRuns({&range, 1}, to);
}

void Mirror::fetchRuns(std::span<const Range> runs, Memory to) {
  run(planFetchOfRuns(validity(), runs, to, isDevice(to) ? runtime_->device(to).peers : Holders()));
  checkInvariants(hullOf(runs));
}

void Mirror::takeForwarded(Range range) {
  if (!memo_) return;
  Forwarded& forwarded = memo().forwarded;
  const Range wanted = range.intersect(forwarded.range);
  if (wanted.empty() || forwarded.version != directory_.writeCount()) return;
  forwarded.wasRead = runtime_->hasReadAwaited = true;
  const auto [run, holders] = validity().runAt(wanted.begin);
  if (forwarded.values.empty() || holders.has(kHost) || !run.contains(wanted) ||
      !host_.isFreeFor(wanted, Access::write))
    return;
  observer_.unwatch(wanted);
  observer_.unpoison(wanted);
  const Range bytes = bytesOf(wanted.countedFrom(forwarded.range.begin));
  std::memcpy(host_.at(wanted.begin), &forwarded.bytes()[bytes.begin], bytes.size());
  countTransfer(runtime_->stats, holders.first(), kHost, bytes.size());
  directory_.recordReplica(wanted, kHost);
  checkInvariants(wanted);
}

void Mirror::run(const Exchange& exchange) {
  for (const Transfer& transfer : exchange) {
    if (transfer.to == kHost) {
      allocateHost();
      for (const Range range : transfer.ranges) observer_.unwatch(range);
    }
    queueTransfer(*this, *this, transfer);
    directory_.recordTransfer(transfer);
    count(transfer);
  }
}

void Mirror::count(const Transfer& transfer) {
  if (transfer.from == kZeros) return;
  Stats& counters = holdsPartialResults_ ? runtime_->partialResultStats : runtime_->stats;
  for (const Range range : transfer.ranges)
    countTransfer(counters, transfer.from, transfer.to, bytesOf(range).size());
  observer_.noteTransfer(transfer);
}

void Mirror::recordHostAccess(Range range, Access access) {
  directory_.recordHostAccess(access);
  observer_.noteHostAccess(range, access);
  checkInvariants(range);
}

void Mirror::recordHostWrite(Range range) {
  directory_.recordWrite(range, kHost);
  observer_.noteHostWrite(range);
  checkInvariants(range);
}

std::vector<Range> Mirror::collectMarks(Range range) {
  std::vector<Range> blocks = host_.collectMarks(range);
  observer_.noteMarks(blocks);
  return blocks;
}

// What the host alone has is not compared: it needs no record, and another thread may be writing
// it.
void Mirror::collectHostWrites(Range range) {
  if (host_.mayHaveMarks()) {
    for (const Range blocks : collectMarks(range)) directory_.recordPossibleHostWrite(blocks);
  }
  if (host_.granted().empty()) return;
  for (const Range run : notHostOnly(validity(), range)) {
    for (const Range changed : host_.granted().changes(storage_.host, run, host_.blockLength()))
      recordHostWrite(changed);
  }
}

// Uploads marked blocks without recording them. Recording scattered writes and then their upload
// would cut the directory into pieces only to join them again.
void Mirror::refresh(Range range, Memory device) {
  if (!host_.mayHaveMarks()) return;
  if (!host_.granted().empty()) return;  // the snapshot would find the writes again
  const std::vector<Range> blocks = collectMarks(range);
  try {
    const auto [upload, others] = planRefresh(validity(), blocks, range, device);
    for (const Range run : others) directory_.recordPossibleHostWrite(run);
    queueTransfer(*this, *this, upload);
    count(upload);
  } catch (...) {
    for (const Range run : blocks) directory_.recordPossibleHostWrite(run);
    throw;
  }
}

// Where the host was current, the stray write is kept.
void Mirror::reportStrayWrites(Range range, const char* operation) {
  const std::vector<Range> written = observer_.takeStrayWrites(range);
  if (written.empty()) return;
  for (const Range elements : written) directory_.recordPossibleHostWrite(elements);
  throw AccessConflict(message(
      operation, "elements ", hullOf(written), " were written through a pointer, reference or ",
      "iterator taken before a device last used them; take it again, or call markHostChanged()"));
}

void Mirror::prepareUnsettled(Range range, Access access, Memory device, const char* operation) {
  OpenWrite::checkNone(storage_, range, operation);
  checkKeptPointers(range, operation);
  host_.revoke(range, access);
  if (reads(access)) refresh(range, device);
  collectHostWrites(range);
  host_.endGrants(range, access);
  host_.smallResizes().noteDeviceUse();
  if (reads(access)) {
    for (const Range zeros : host_.takeAppendedZeros(validity(), range))
      directory_.recordReplica(zeros, kZeros);
    fetch(range, device);
  }
  observer_.watch(range);
  if (reads(access) && !runtime_->checking) directory_.settle(range, Access::read, device);
  checkInvariants(range);
}

void Mirror::recordUnsettledWrite(Range range, Memory device) {
  directory_.recordWrite(range, device);
  host_.forgetScans();
  observer_.noteDeviceWrite(range);
  if (!runtime_->checking) directory_.settle(range, Access::write, device);
  checkInvariants(range);
}

void Mirror::recordReplica(Range range, Memory device) {
  directory_.recordReplica(range, device);
  checkInvariants(range);
}

void Mirror::giveUp(Memory device, Range range) {
  run(planSave(validity(), range, device));
  directory_.recordDrop(range, device);
}

void Mirror::release(Memory device, Range range) {
  giveUp(device, range);
  devices_.free(device, range);
  checkInvariants(range);
}

void Mirror::evict(Allocation& allocation) {
  const Memory device = allocation.device.index;
  std::vector<Range> runs;
  devices_.forEach(device, allocation.range, [&](Range run, const Allocation& candidate) {
    if (&candidate == &allocation) runs.push_back(run);
  });
  const Cause cause(runtime_->tracer(), Cause::eviction);
  for (const Range run : runs) {
    observer_.noteEviction(run, device);
    release(device, run);
  }
}

std::vector<Range> Mirror::lostIn(Allocation& allocation) const {
  const Memory device = allocation.device.index;
  std::vector<Range> held;
  for (const Range lost : allocation.recordedUses().lostWithin(allocation.range)) {
    devices_.forEach(device, lost, [&](Range run, const Allocation& candidate) {
      if (&candidate != &allocation) return;
      std::ranges::copy(heldBy(validity(), run, device), std::back_inserter(held));
    });
  }
  return held;
}

void Mirror::dropLostCopies(Allocation& allocation) {
  const Memory device = allocation.device.index;
  std::vector<Range> copies;
  for (const Range lost : lostIn(allocation)) {
    validity().forEach(lost, [&](Range run, Holders holders) {
      if (holders != Holders::only(device)) copies.push_back(run);
    });
  }
  for (const Range run : copies) directory_.recordDrop(run, device);
}

// Writes are collected first: otherwise the host would still be taken to hold zeros there.
void Mirror::truncate(std::size_t first) {
  const Range tail{first, kEverything.end};
  host_.revokeFrom(first);
  collectHostWrites(tail);
  host_.forgetGranted(tail);
  directory_.recordZeros(tail);
  observer_.noteTruncation(first);
  storage_.size = first;
  checkInvariants(tail);
}

HostMemory Mirror::moveTo(Room room) {
  truncate(size());
  observer_.unwatchAll();
  HostMemory old = host_.moveTo(std::move(room));
  if (host_.exists()) directory_.recordZeroedHost();
  observer_.poisonStale({0, size()});
  checkInvariants(kEverything);
  return old;
}

void Mirror::recordShift(std::size_t first, std::size_t size, std::span<const HeldRun> arrivals) {
  const Range changed{first, std::max(size, this->size())};
  truncate(first);
  host_.endGrants({}, Access::write);
  host_.forgetScans();
  directory_.recordArrival(changed, Holders::only(kZeros));
  for (const auto [range, holders] : arrivals) directory_.recordArrival(range, holders);
  grow(size);
  checkInvariants(changed);
}

HostMemory Mirror::takeContents(Mirror& source, std::optional<Room> room) {
  truncate(0);
  const std::size_t count = std::exchange(source.storage_.size, 0);
  HostMemory old = room ? moveTo(std::move(*room)) : HostMemory();
  host_.endGrants({}, Access::write);
  host_.forgetScans();
  devices_.takeFrom(source.devices_);
  directory_.takeFrom(source.directory_);
  grow(count);
  observer_.noteDeviceWrite({0, count});
  checkInvariants(kEverything);
  return old;
}

void Mirror::recordOverwrite(const Transfer& copy) {
  directory_.recordOverwrite(copy);
  checkInvariants(kEverything);
}

void Mirror::recordCopy(const Transfer& copy) {
  directory_.recordCopy(copy);
  checkInvariants(kEverything);
}

}  // namespace mirrored::detail
