#include "halo_exchange.hpp"

namespace mirrored::detail {
namespace {

/// The rows of a reach in the ring's order: those at the end of the array come first.
std::array<Range, 2> roundTheRing(const Reach& reach) {
  if (reach.far.begin > reach.near.begin) return {reach.far, reach.near};
  return {reach.near, reach.far};
}

}  // namespace

Exchange planFetch(const Partition& rows, Range wanted, int to) {
  Exchange exchange;
  while (!wanted.empty()) {
    const int owner = rows.ownerOf(wanted.begin);
    const Range owned = wanted.intersect(rows.part(owner));
    exchange.push_back({owner, to, {owned}});
    wanted.begin = owned.end;
  }
  return exchange;
}

HaloExchange::HaloExchange(const Partition& rows, int rank,
                           const std::function<Reach(int)>& reachOf)
    : total(rows.total()) {
  const Range own = rows.part(rank);
  for (const Range run : roundTheRing(reachOf(rank))) {
    for (Transfer& transfer : planFetch(rows, run, rank)) {
      if (transfer.from == rank) continue;
      inboxRows += transfer.ranges.front().size();
      receives.push_back(std::move(transfer));
    }
  }
  if (!receives.empty()) {
    firstGhost = receives.front().ranges.front().begin;
    gap = Range{0, own.size()}.shifted((own.begin + total - firstGhost) % total);
  }

  RangeMap<bool> isSent;
  for (int peer = 0; peer < rows.partCount(); ++peer) {
    for (const Range run : roundTheRing(reachOf(peer))) {
      if (peer == rank || !run.overlaps(own)) continue;
      sends.push_back({rank, peer, {run.intersect(own)}});
      isSent.assign(run.intersect(own), true);
    }
  }
  isSent.forEach(own, [&](Range run, bool sent) {
    if (sent) packed.push_back(run);
  });
}

std::size_t HaloExchange::inboxRowOf(std::size_t row) const {
  const std::size_t onRing = (row + total - firstGhost) % total;
  return onRing < gap.begin ? onRing : onRing - gap.size();
}

std::size_t HaloExchange::outboxRowOf(std::size_t row) const {
  std::size_t before = 0;
  for (const Range run : packed) before += run.intersect({0, row}).size();
  return before;
}

}  // namespace mirrored::detail
