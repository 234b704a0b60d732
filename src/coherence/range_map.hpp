#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Gives every index a value, stored as runs with equal neighbours merged. An operation costs
/// one search plus a step for each run that it touches. Even const members need a lock.
template <std::regular Value>
class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(Value everywhere) : first_(std::move(everywhere)) {}

  [[nodiscard]] std::size_t runCount() const { return starts_.size() + 1; }

  /// The whole run that holds `index`.
  [[nodiscard]] std::pair<Range, const Value&> runAt(std::size_t index) const {
    const auto next = runAfter(index);
    const std::size_t begin = next == starts_.begin() ? 0 : std::prev(next)->first;
    return {Range{begin, startOf(next)}, valueBefore(next)};
  }

  /// Whether `test` accepts each run within `range`. Stops at the first that it refuses.
  template <std::predicate<Range, const Value&> Test>
  [[nodiscard]] bool allOf(Range range, Test test) const {
    if (range.empty()) return true;
    ConstIterator next = runAfter(range.begin);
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
    auto next = runAfter(range.begin);
    if (range.end <= startOf(next) && change(valueBefore(next)) == valueBefore(next)) return;

    hint_.run.reset();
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
    hint_.run = last == starts_.end() ? last : mergeWithPrevious(last);
  }

  void assign(Range range, const Value& value) {
    update(range, [&](const Value&) { return value; });
  }

 private:
  using Starts = std::map<std::size_t, Value>;
  using Iterator = typename Starts::iterator;
  using ConstIterator = typename Starts::const_iterator;

  /// Where the last search ended. It is not copied, because it points into one map.
  struct Hint {
    Hint() = default;
    Hint(const Hint& /*other*/) noexcept {}
    Hint& operator=(const Hint& /*other*/) noexcept {
      run.reset();
      return *this;
    }

    std::optional<Iterator> run;
  };

  /// The first run that starts after `index`. Searches mostly repeat or move one run on.
  [[nodiscard]] Iterator runAfter(std::size_t index) const {
    if (hint_.run) {
      Iterator run = *hint_.run;
      if (startOf(run) <= index && run != starts_.end()) ++run;
      if (index < startOf(run) && (run == starts_.begin() || std::prev(run)->first <= index))
        return *(hint_.run = run);
    }
    return *(hint_.run = starts_.upper_bound(index));
  }

  [[nodiscard]] std::size_t startOf(ConstIterator run) const {
    return run == starts_.end() ? kEverything.end : run->first;
  }

  [[nodiscard]] const Value& valueBefore(ConstIterator run) const {
    return run == starts_.begin() ? first_ : std::prev(run)->second;
  }

  /// The run that starts at `index`. `next` is the first run that starts after it.
  Iterator splitAt(std::size_t index, Iterator next) {
    if (next != starts_.begin() && std::prev(next)->first == index) return std::prev(next);
    return starts_.emplace_hint(next, index, valueBefore(next));
  }

  /// Returns the run after `run`.
  Iterator mergeWithPrevious(Iterator run) {
    return run->second == valueBefore(run) ? starts_.erase(run) : std::next(run);
  }

  Value first_{};          // the run that starts at 0, so that a uniform map allocates nothing
  mutable Starts starts_;  // so that a const search can keep its result
  mutable Hint hint_;
};

}  // namespace mirrored::detail
