#include "runtime/mirror/mirror_copies.hpp"

namespace mirrored::detail {
namespace {

/// Calls `visit(endpoint, run)` for each piece of `memory` that has room for some of `range`.
template <std::invocable<const Endpoint&, Range> Visit>
void forEachEndpoint(Mirror& mirror, Memory memory, Range range, Visit visit) {
  if (memory == kZeros) {
    visit(Endpoint{}, range);
  } else if (memory == kHost) {
    HostCopy& host = mirror.host();
    visit(Endpoint{kHost, host.at(0), 0, &host.uses(), &mirror.label(), &host.memory()}, range);
  } else {
    mirror.devices().forEach(memory, range, [&](Range run, Allocation& allocation) {
      visit(allocation.endpoint(), run);
    });
  }
}

}  // namespace

// The ranges with the same two ends travel as one batch.
void queueTransfer(Mirror& source, Mirror& target, const Transfer& transfer) {
  if (transfer.ranges.empty()) return;
  if (transfer.to == kHost) {
    for (const Range range : transfer.ranges) {
      target.host().memory().noteUse(target.bytesOf(range));
      target.observer().unpoison(range);
    }
  }
  const Range hull = hullOf(transfer.ranges);
  const auto copyFrom = [&](const Endpoint& from, Range available) {
    forEachEndpoint(target, transfer.to, available, [&](const Endpoint& to, Range piece) {
      const auto queue = [&](std::span<const Range> ranges) {
        queueCopies(source.runtime(), from, to, ranges, source.elementSize());
      };
      piece == hull ? queue(transfer.ranges) : queue(partsWithin(transfer.ranges, piece));
    });
  };
  forEachEndpoint(source, transfer.from, hull, copyFrom);
}

void copyOut(Mirror& mirror, Range range, const Endpoint& to, Stats& counters) {
  if (isDevice(to.memory)) {
    mirror.host().revoke(range,
                         Access::read);  // so that the host's next write waits for the copies
    mirror.collectHostWrites(range);
  }
  mirror.validity().forEach(range, [&](Range run, Holders holders) {
    const Memory from = holders.has(to.memory) ? to.memory : holders.first();
    forEachEndpoint(mirror, from, run, [&](const Endpoint& source, Range piece) {
      queueCopies(mirror.runtime(), source, to, {{piece}}, mirror.elementSize());
    });
    if (from != to.memory && from != kZeros)
      countTransfer(counters, from, to.memory, mirror.bytesOf(run).size());
  });
}

}  // namespace mirrored::detail
