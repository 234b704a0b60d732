#pragma once

#include <span>
#include <vector>

#include "coherence/range_list.hpp"
#include "coherence/validity.hpp"

namespace mirrored::detail {

/// Ranges that travel the same way: sorted, and apart from each other. The two ends are memories of
/// one context, or ranks.
struct Transfer {
  Memory from = kHost;
  Memory to = kHost;
  std::vector<Range> ranges;

  friend bool operator==(const Transfer&, const Transfer&) = default;
};

/// The transfers that bring workers what they lack, in the order in which they must run.
using Exchange = std::vector<Transfer>;

/// The least that makes `range` current in `to`. Zeros are made in place. Otherwise a device among
/// `peers` is the best source, then the host; any other device is reached through the host.
Exchange planFetch(const Validity& validity, Range range, Memory to, Holders peers);
/// The same for sorted `runs`.
Exchange planFetchOfRuns(const Validity& validity, std::span<const Range> runs, Memory to,
                         Holders peers);

/// What to do about host writes that `validity` does not show yet.
struct Refresh {
  /// Where the host and one device were the only holders. After it they are so again, so neither
  /// the writes nor this upload need be recorded.
  Transfer upload;
  std::vector<Range> others;  ///< The writes that must be.
};

/// The `Refresh` for sorted ranges, if `device` is about to read `range`.
Refresh planRefresh(const Validity& validity, std::span<const Range> written, Range range,
                    Memory device);

/// The downloads after which `device` can drop `range` without losing a change.
Exchange planSave(const Validity& validity, Range range, Memory device);

/// The parts of `range` whose holders pass `test`.
template <std::predicate<Holders> Test>
std::vector<Range> rangesWhere(const Validity& validity, Range range, Test test) {
  std::vector<Range> ranges;
  validity.forEach(range, [&](Range run, Holders holders) {
    if (test(holders)) appendRange(ranges, run);
  });
  return ranges;
}

/// The parts of `range` that are current in `memory`.
inline std::vector<Range> heldBy(const Validity& validity, Range range, Memory memory) {
  return rangesWhere(validity, range, [=](Holders holders) { return holders.has(memory); });
}

/// Those of them that are not known to be zeros, and so are worth copying.
inline std::vector<Range> valuesIn(const Validity& validity, Range range, Memory memory) {
  return rangesWhere(validity, range,
                     [=](Holders holders) { return holders.has(memory) && !holders.has(kZeros); });
}

/// The parts of `range` that the host is not alone in having.
inline std::vector<Range> notHostOnly(const Validity& validity, Range range) {
  return rangesWhere(validity, range,
                     [](Holders holders) { return holders != Holders::only(kHost); });
}

/// Whether `memory` has the current values of all of `range`.
bool isCurrent(const Validity& validity, Range range, Memory memory);

/// Whether the host lacks nothing in `range`.
bool isKnownToHost(const Validity& validity, Range range);

/// Whether `device` has values in `range` that the host lacks.
bool hasChanges(const Validity& validity, Range range, Memory device);

}  // namespace mirrored::detail
