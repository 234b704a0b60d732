#include "runtime/mirror/mirror.hpp"

#include "mirrored/runtime/open_write.hpp"

namespace mirrored::detail {
namespace {

template <std::invocable<const Endpoint&, Range> Visit>
void forEachEndpoint(Mirror& mirror, Memory memory, Range range, Visit visit) {
  if (memory == kZeros) {
    visit(Endpoint{}, range);
  } else if (memory == kHost) {
    visit(Endpoint{kHost, mirror.host, 0, &mirror.hostUses, &mirror.label, &mirror.hostMemory},
          range);
  } else {
    mirror.segmentsOn(memory).forEach(range, [&](Range run, const auto& allocation) {
      if (allocation) visit(endpointOf(*allocation), run);
    });
  }
}

}  // namespace

Mirror::Mirror(Runtime& runtime, std::shared_ptr<Runtime> keepAlive, std::size_t elementSize)
    : Storage(elementSize),
      keepAlive_(std::move(keepAlive)),
      runtime(runtime),
      label(newLabel(keepAlive_ ? runtime.tracer() : nullptr, "container")),
      lent_(elementSize),
      watched_(elementSize) {
  // Until there is capacity, all that is read is the state of the element past the end.
  static BlockState unknown = BlockState::unknown;
  static std::uint64_t noBits = 0;
  blocks = &unknown;
  writable = &noBits;
  if (const Tracer* const tracer = runtime.tracer())
    waste = std::make_unique<WasteFinder>(*tracer, label, elementSize);
}

// Once the allocations are gone, no other thread can reach this mirror by evicting one.
Mirror::~Mirror() {
  if (!segments_.empty()) {
    const Lock lock = runtime.lockToRelease();
    segments_.clear();
  }
  hostUses.waitForAll();
}

void Mirror::fetch(Range range, Memory to) {
  if (isCurrent(validity(), range, to)) return;
  run(planFetch(validity(), range, to, isDevice(to) ? runtime.device(to).peers : Holders()));
}

void Mirror::save(Range range, Memory device) { run(planSave(validity(), range, device)); }

void Mirror::run(const Exchange& plan) {
  for (const Transfer& transfer : plan) {
    if (transfer.to == kHost) {
      allocateHost();
      for (const Range range : transfer.ranges) unwatch(range);
    }
    copyTo(*this, transfer);
    commit(validity(), transfer);
    count(transfer);
  }
}

void Mirror::count(const Transfer& transfer) {
  if (transfer.from == kZeros) return;
  for (const Range range : transfer.ranges) {
    countTransfer(runtime.stats, transfer.from, transfer.to, range.size() * elementSize);
  }
  if (waste && transfer.from == kHost) waste->noteUpload(host, transfer);
}

// The ranges with the same two ends travel as one batch.
void Mirror::copyTo(Mirror& target, const Transfer& transfer) {
  if (transfer.ranges.empty()) return;
  if (transfer.to == kHost) {
    for (const Range range : transfer.ranges) {
      target.hostMemory.noteUse(bytesOf(range));
      target.unpoison(range);
    }
  }
  forEachEndpoint(
      *this, transfer.from, hullOf(transfer.ranges), [&](const Endpoint& from, Range available) {
        forEachEndpoint(target, transfer.to, available, [&](const Endpoint& to, Range piece) {
          queueCopies(runtime, from, to, partsWithin(transfer.ranges, piece), elementSize);
        });
      });
}

void Mirror::copyOut(Range range, const Endpoint& to, Stats& counters) {
  if (isDevice(to.memory)) noticeWrites(range);
  validity().forEach(range, [&](Range run, Holders holders) {
    const Memory from = holders.has(to.memory) ? to.memory : holders.first();
    forEachEndpoint(*this, from, run, [&](const Endpoint& source, Range piece) {
      queueCopies(runtime, source, to, {{piece}}, elementSize);
    });
    if (from != to.memory && from != kZeros) {
      countTransfer(counters, from, to.memory, bytesOf(run).size());
    }
  });
}

std::size_t Mirror::expectUpload(Range range, Memory device) {
  std::size_t elements = blockWrites.estimateMarked(range);
  validity().allLacking(range, device, [&](Range run, Holders holders) {
    if (holders == Holders::only(kHost)) elements += run.size();
    return true;
  });
  hostMemory.expectTraffic(runtime.device(device).backend, elements * elementSize);
  return elements * elementSize;
}

void Mirror::revokeHost(Range range, Access access) {
  if (!blockWrites.idle()) blockWrites.forbid(withTail(range));
  blockFlags.revoke(range, access);
  epoch.store(epoch.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

std::vector<Range> Mirror::collectMarks(Range range) {
  std::vector<Range> blocks = blockWrites.collect(withTail(range));
  if (waste) {
    for (const Range run : blocks) waste->noteHostWrite(run);
  }
  return blocks;
}

// Scattered writes and their upload would cut the map into pieces only to join them again.
void Mirror::refresh(Range range, Memory device) {
  if (blockWrites.idle() || !lent_.empty()) return;  // a snapshot would find the writes again
  const std::vector<Range> blocks = collectMarks(range);
  try {
    const auto [upload, others] = planRefresh(validity(), blocks, range, device);
    for (const Range run : others) commitNoticedWrite(validity(), run);
    copyTo(*this, upload);
    count(upload);
  } catch (...) {
    for (const Range run : blocks) commitNoticedWrite(validity(), run);
    throw;
  }
}

void Mirror::prepareDevice(Range range, Access access, Memory device, const char* operation) {
  if (settled_.covers(range, access, device)) return;
  OpenWrite::checkNone(*this, range, operation);
  checkWatched(range, operation);
  revokeHost(range, access);
  if (reads(access)) refresh(range, device);
  endLoan(range, access);
  if (reads(access)) fetch(range, device);
  watch(range);
  if (reads(access) && !runtime.checking) settled_ = {range, device, Access::read};
}

void Mirror::commitDeviceWrite(Range range, Memory device) {
  if (settled_.covers(range, Access::write, device)) return;
  commitWrite(validity(), range, device);
  readAhead.reset();
  watch(range);
  poisonStale(range);
  if (waste) waste->forget(range);
  if (!runtime.checking) settled_ = {range, device, Access::write};
}

}  // namespace mirrored::detail
