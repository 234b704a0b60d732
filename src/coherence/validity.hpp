#pragma once

#include <vector>

#include "coherence/holders.hpp"
#include "coherence/lazy.hpp"
#include "coherence/range_map.hpp"

namespace mirrored::detail {

/// Where each element is current. No element is without a holder.
class Validity : private RangeMap<Holders> {
 public:
  using RangeMap::allOf;
  using RangeMap::forEach;
  using RangeMap::RangeMap;
  using RangeMap::runAt;

  template <std::regular_invocable<Holders> Change>
  void update(Range range, Change change) {
    Holders lost;
    RangeMap::update(range, [&](Holders old) {
      const Holders changed = change(old);
      lost = lost.with(old.without(changed));
      return changed;
    });
    if (certain_ && !lost.empty())
      certain_.make().update(range, [=](Holders known) { return known.without(lost); });
  }

  void assign(Range range, Holders holders) {
    update(range, [=](Holders) { return holders; });
  }

  /// Whether `test` accepts each run within `range` that `memory` lacks. A long stretch that it has
  /// is walked only once, however many runs the other memories cut it into.
  template <std::predicate<Range, Holders> Test>
  bool allLacking(Range range, Memory memory, Test test) const {
    if (runCount() >= kLongWalk) return allLackingAmongMany(range, memory, test);
    return allOf(range, [&](Range run, Holders holders) {
      return holders.has(memory) || test(run, holders);
    });
  }

 private:
  static constexpr std::size_t kLongWalk = 16;

  template <std::predicate<Range, Holders> Test>
  bool allLackingAmongMany(Range range, Memory memory, Test& test) const {
    std::vector<Range> longStretches;
    std::size_t stretchBegin = range.begin;
    std::size_t steps = 0;
    const auto endStretch = [&](Range gap) {
      if (steps >= kLongWalk) longStretches.push_back({stretchBegin, gap.begin});
      stretchBegin = gap.end;
      steps = 0;
    };
    const auto visit = [&](Range run, Holders holders) {
      ++steps;
      if (holders.has(memory)) return true;
      endStretch(run);
      return test(run, holders);
    };
    const bool accepted = certain_->allOf(range, [&](Range part, Holders known) {
      return known.has(memory) ? visit(part, known) : allOf(part, visit);
    });
    endStretch({range.end, range.end});
    for (const Range stretch : longStretches) {
      certain_.make().update(stretch, [=](Holders known) { return known.with(memory); });
    }
    return accepted;
  }

  mutable Lazy<RangeMap<Holders>> certain_;  // some of each element's holders, in few runs
};

}  // namespace mirrored::detail
