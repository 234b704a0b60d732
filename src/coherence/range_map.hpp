#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <map>
#include <utility>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Gives every index a value, stored as runs with equal neighbours merged. An operation costs
/// one search plus a step for each run that it touches.
template <std::regular Value>
class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(Value everywhere) : first_(std::move(everywhere)) {}

  [[nodiscard]] std::size_t runCount() const { return starts_.size() + 1; }

  /// The whole run that holds `index`.
  [[nodiscard]] std::pair<Range, const Value&> runAt(std::size_t index) const {
    const auto next = starts_.upper_bound(index);
    const std::size_t begin = next == starts_.begin() ? 0 : std::prev(next)->first;
    return {Range{begin, startOf(next)}, valueBefore(next)};
  }

  /// Whether `test` accepts each run within `range`. Stops at the first that it refuses.
  template <std::predicate<Range, const Value&> Test>
  [[nodiscard]] bool allOf(Range range, Test test) const {
    if (range.empty()) return true;
    auto next = starts_.upper_bound(range.begin);
    const Value* value = &valueBefore(next);
    for (; startOf(next) < range.end; ++next) {
      if (!test(Range{range.begin, next->first}, *value)) return false;
      range.begin = next->first;
      value = &next->second;
    }
    return test(range, *value);
  }

  /// Visits the runs in order, clipped to `range`.
  template <std::invocable<Range, const Value&> Visit>
  void forEach(Range range, Visit visit) const {
    static_cast<void>(allOf(range, [&](Range run, const Value& value) {
      visit(run, value);
      return true;
    }));
  }

  /// Replaces each value `v` within `range` by `change(v)`.
  template <std::regular_invocable<const Value&> Change>
  void update(Range range, Change change) {
    if (range.empty()) return;
    auto next = starts_.upper_bound(range.begin);
    if (range.end <= startOf(next) && change(valueBefore(next)) == valueBefore(next)) return;

    const auto first = range.begin == 0 ? next : splitAt(range.begin, next);
    while (startOf(next) <= range.end && next != starts_.end()) ++next;
    const auto last = range.end == kEverything.end ? next : splitAt(range.end, next);

    // Either split may have put a new run first.
    auto run = range.begin == 0 ? starts_.begin() : first;
    if (range.begin == 0) first_ = change(first_);
    while (run != last) {
      run->second = change(run->second);
      run = mergeWithPrevious(run);
    }
    if (last != starts_.end()) mergeWithPrevious(last);
  }

  void assign(Range range, const Value& value) {
    update(range, [&](const Value&) { return value; });
  }

 private:
  using Starts = std::map<std::size_t, Value>;
  using Iterator = typename Starts::iterator;
  using ConstIterator = typename Starts::const_iterator;

  [[nodiscard]] std::size_t startOf(ConstIterator run) const {
    return run == starts_.end() ? kEverything.end : run->first;
  }

  [[nodiscard]] const Value& valueBefore(ConstIterator run) const {
    return run == starts_.begin() ? first_ : std::prev(run)->second;
  }

  /// The run that starts at `index`. `next` is the first run that starts after it.
  Iterator splitAt(std::size_t index, Iterator next) {
    return starts_.try_emplace(next, index, valueBefore(next));
  }

  /// Returns the run after `run`.
  Iterator mergeWithPrevious(Iterator run) {
    return run->second == valueBefore(run) ? starts_.erase(run) : std::next(run);
  }

  Value first_{};  // the run that starts at 0, so that a uniform map allocates nothing
  Starts starts_;
};

}  // namespace mirrored::detail
