#include "halo_exchange.hpp"

#include <set>

#include "mirrored/runtime/patterns.hpp"

namespace mirrored::detail {
namespace {

/// The rows of `own` that read no row outside it.
Range interiorOf(Range own, Halo halo, std::size_t total) {
  const std::size_t top = halo.wraps || own.begin > 0 ? halo.radius : 0;
  const std::size_t bottom = halo.wraps || own.end < total ? halo.radius : 0;
  return top + bottom < own.size() ? Range{own.begin + top, own.end - bottom} : Range{};
}

/// A kernel takes the ghosts of its rows as one run. So a part with an interior has a border at
/// each end that has neighbours, and any other is one border, whose run passes over the part.
std::vector<HaloExchange::Border> bordersOf(Range own, Halo halo, std::size_t total) {
  const Range near = withHalo(own, halo.radius, total);
  const std::size_t before = halo.wraps ? halo.radius : own.begin - near.begin;
  const std::size_t after = halo.wraps ? halo.radius : near.end - own.end;
  const auto ring = [&](std::size_t first, std::size_t count) {
    return count >= total ? Range{0, total} : Range{0, count}.shifted(first % total);
  };
  const std::size_t first = own.begin + total - before % total;
  const Range interior = interiorOf(own, halo, total);
  if (interior.empty()) return {{own, ring(first, before + own.size() + after)}};
  std::vector<HaloExchange::Border> borders;
  if (before != 0) borders.push_back({{own.begin, interior.begin}, ring(first, before)});
  if (after != 0) borders.push_back({{interior.end, own.end}, ring(own.end, after)});
  return borders;
}

/// A rank needs its own rows as ghosts only if a window wraps far enough to come back to them.
Exchange receivesOf(const Partition& rows, Halo halo, Range ghosts, int rank) {
  const std::size_t total = rows.total();
  Exchange receives = planFetch(rows, ghosts.intersect({0, total}), rank);
  if (ghosts.end > total)
    std::ranges::move(planFetch(rows, {0, ghosts.end - total}, rank), std::back_inserter(receives));
  if (!halo.wraps || halo.radius <= total - rows.part(rank).size())
    std::erase_if(receives, [=](const Transfer& transfer) { return transfer.from == rank; });
  return receives;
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

HaloExchange::HaloExchange(const Partition& rows, Halo halo, int rank)
    : total(rows.total()),
      interior(interiorOf(rows.part(rank), halo, total)),
      borders(bordersOf(rows.part(rank), halo, total)) {
  std::set<int> peers;
  for (Border& border : borders) {
    border.inboxRow = std::exchange(inboxRows, inboxRows + border.ghosts.size());
    border.receives = receivesOf(rows, halo, border.ghosts, rank);
    for (const Transfer& transfer : border.receives) peers.insert(transfer.from);
  }
  // A rank needs rows of another exactly if that needs some of its own.
  RangeMap<bool> isSent;
  for (const int peer : peers) {
    for (const Border& theirs : bordersOf(rows.part(peer), halo, total)) {
      for (Transfer& transfer : receivesOf(rows, halo, theirs.ghosts, peer)) {
        if (transfer.from != rank) continue;
        isSent.assign(transfer.ranges.front(), true);
        sends.push_back(std::move(transfer));
      }
    }
  }
  isSent.forEach(rows.part(rank), [&](Range run, bool sent) {
    if (sent) packed.push_back(run);
  });
}

std::size_t HaloExchange::outboxRowOf(std::size_t row) const {
  std::size_t before = 0;
  for (const Range run : packed) before += run.intersect({0, row}).size();
  return before;
}

}  // namespace mirrored::detail
