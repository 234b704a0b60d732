#include "coherence/planner.hpp"

#include <algorithm>
#include <cassert>

namespace mirrored::detail {
namespace {

void add(Exchange& exchange, Memory from, Memory to, Range range) {
  auto transfer = std::ranges::find_if(
      exchange, [&](const Transfer& t) { return t.from == from && t.to == to; });
  // Downloads go first, because an upload may pass their values on.
  if (transfer == exchange.end()) {
    transfer =
        exchange.insert(to == kHost ? exchange.begin() : exchange.end(), Transfer{from, to, {}});
  }
  appendRange(transfer->ranges, range);
}

Memory bestSource(Holders holders, Memory to, Holders peers) {
  if (holders.has(kZeros)) return kZeros;
  const Holders direct = to == kHost ? holders : holders.among(peers);
  return direct.empty() ? kHost : direct.first();
}

}  // namespace

Exchange planFetch(const Validity& validity, Range range, Memory to, Holders peers) {
  return planFetchOfRuns(validity, {&range, 1}, to, peers);
}

Exchange planFetchOfRuns(const Validity& validity, std::span<const Range> runs, Memory to,
                         Holders peers) {
  Exchange exchange;
  for (const Range range : runs) {
    validity.allLacking(range, to, [&](Range run, Holders holders) {
      assert(!holders.empty());
      const Memory from = bestSource(holders, to, peers);
      if (!holders.has(from)) add(exchange, holders.first(), from, run);
      add(exchange, from, to, run);
      return true;
    });
  }
  return exchange;
}

Refresh planRefresh(const Validity& validity, std::span<const Range> written, Range range,
                    Memory device) {
  Refresh refresh{{kHost, device, {}}, {}};
  refresh.upload.ranges.reserve(written.size());
  for (const Range changed : written) {
    validity.forEach(changed, [&](Range run, Holders holders) {
      const Range uploaded =
          holders == Holders::only(kHost).with(device) ? run.intersect(range) : Range{};
      if (uploaded.empty()) return appendRange(refresh.others, run);
      if (run.begin < uploaded.begin) appendRange(refresh.others, {run.begin, uploaded.begin});
      appendRange(refresh.upload.ranges, uploaded);
      if (uploaded.end < run.end) appendRange(refresh.others, {uploaded.end, run.end});
    });
  }
  return refresh;
}

Exchange planSave(const Validity& validity, Range range, Memory device) {
  Exchange exchange;
  validity.forEach(range, [&](Range run, Holders holders) {
    if (holders == Holders::only(device)) add(exchange, device, kHost, run);
  });
  return exchange;
}

bool isCurrent(const Validity& validity, Range range, Memory memory) {
  return validity.allLacking(range, memory, [](Range, Holders) { return false; });
}

bool isKnownToHost(const Validity& validity, Range range) {
  return validity.allLacking(range, kHost,
                             [](Range, Holders holders) { return holders.has(kZeros); });
}

bool hasChanges(const Validity& validity, Range range, Memory device) {
  return !validity.allLacking(range, kHost, [=](Range, Holders holders) {
    return holders.has(kZeros) || !holders.has(device);
  });
}

}  // namespace mirrored::detail
