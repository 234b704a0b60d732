#include "coherence/planner.hpp"

#include <algorithm>
#include <cassert>

namespace mirrored::detail {
namespace {

void add(Plan& plan, Memory from, Memory to, Range range) {
  auto transfer =
      std::ranges::find_if(plan, [&](const Transfer& t) { return t.from == from && t.to == to; });
  // Downloads go first, because an upload may pass their values on.
  if (transfer == plan.end()) {
    transfer = plan.insert(to == kHost ? plan.begin() : plan.end(), Transfer{from, to, {}});
  }
  appendRange(transfer->ranges, range);
}

Memory bestSource(Holders holders, Memory to, Holders peers) {
  if (holders.has(kZeros)) return kZeros;
  const Holders direct = to == kHost ? holders : holders.devices().among(peers);
  return direct.empty() ? kHost : direct.first();
}

}  // namespace

void appendRange(std::vector<Range>& ranges, Range range) {
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

Plan planFetch(const Validity& validity, Range range, Memory to, Holders peers) {
  Plan plan;
  validity.forEach(range, [&](Range run, Holders holders) {
    assert(!holders.empty());
    if (holders.has(to)) return;
    const Memory from = bestSource(holders, to, peers);
    if (!holders.has(from)) add(plan, holders.first(), from, run);
    add(plan, from, to, run);
  });
  return plan;
}

Plan planSave(const Validity& validity, Range range, Memory device) {
  Plan plan;
  validity.forEach(range, [&](Range run, Holders holders) {
    if (holders == Holders::only(device)) add(plan, device, kHost, run);
  });
  return plan;
}

void commit(Validity& validity, const Transfer& transfer) {
  for (const Range range : transfer.ranges) {
    assert(isCurrent(validity, range, transfer.from));
    commitShare(validity, range, transfer.to);
  }
}

void commitWrite(Validity& validity, Range range, Memory writer) {
  validity.assign(range, Holders::only(writer));
}

void commitShare(Validity& validity, Range range, Memory memory) {
  validity.update(range, [=](Holders holders) { return holders.with(memory); });
}

void commitDrop(Validity& validity, Range range, Memory memory) {
  assert(planSave(validity, range, memory).empty());
  validity.update(range, [=](Holders holders) { return holders.without(memory); });
}

bool isCurrent(const Validity& validity, Range range, Memory memory) {
  return everywhere(validity, range, [=](Holders holders) { return holders.has(memory); });
}

bool isKnownToHost(const Validity& validity, Range range) {
  return everywhere(validity, range, [](Holders holders) { return holders.knownToHost(); });
}

bool hasChanges(const Validity& validity, Range range, Memory device) {
  return !everywhere(validity, range, [=](Holders holders) {
    return holders.knownToHost() || !holders.has(device);
  });
}

}  // namespace mirrored::detail
