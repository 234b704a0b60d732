#pragma once

#include <memory>

#include "coherence/paged_runs.hpp"

namespace mirrored::detail {

/// Gives every index a value, stored as runs with equal neighbours merged. An operation costs
/// one search plus a step for each run that it touches. Even const members need a lock.
///
/// Most maps never have more than two runs, and those allocate nothing.
template <std::regular Value, std::size_t PageLength = 64>
class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(Value everywhere) : head_(std::move(everywhere)) {}

  [[nodiscard]] std::size_t runCount() const {
    if (paged_) return paged_->runCount();
    return border_ == kEverything.end ? 1 : 2;
  }

  /// The whole run that holds `index`.
  [[nodiscard]] std::pair<Range, const Value&> runAt(std::size_t index) const {
    if (paged_) return paged_->runAt(index);
    if (index < border_) return {{0, border_}, head_};
    return {{border_, kEverything.end}, rest_};
  }

  /// Whether `test` accepts each run within `range`. Stops at the first that it refuses.
  template <std::predicate<Range, const Value&> Test>
  [[nodiscard]] bool allOf(Range range, Test test) const {
    if (range.empty()) return true;
    if (paged_) return paged_->allOf(range, test);
    for (Range run{0, range.begin}; run.end != range.end;) {
      const bool isHead = run.end < border_;
      run = {run.end, isHead ? std::min(border_, range.end) : range.end};
      if (!test(run, isHead ? head_ : rest_)) return false;
    }
    return true;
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
    if (allOf(range, [&](Range, const Value& value) { return change(value) == value; })) return;
    if (!paged_ && tryUpdateInPlace(range, change)) return;
    if (!paged_) moveToPages();
    paged_->update(range, change);
  }

  void assign(Range range, const Value& value) {
    update(range, [&](const Value&) { return value; });
  }

 private:
  using Paged = PagedRuns<Value, PageLength>;

  /// Returns false, having changed nothing, if there would be more than two runs.
  template <std::regular_invocable<const Value&> Change>
  bool tryUpdateInPlace(Range range, Change& change) {
    RangeMap next;
    for (std::size_t begin = 0; begin != kEverything.end;) {
      const auto [run, old] = runAt(begin);
      const bool isWithin = range.begin <= begin && begin < range.end;
      if (!next.tryEndWith(begin, isWithin ? Value(change(old)) : old)) return false;
      const std::size_t edge = isWithin ? range.end : range.begin;
      begin = begin < edge ? std::min(edge, run.end) : run.end;
    }
    *this = std::move(next);
    return true;
  }

  /// Gives the indices from `begin` on a value, unless that takes a third run.
  bool tryEndWith(std::size_t begin, Value value) {
    if (border_ != kEverything.end) return value == rest_;
    if (begin == 0) {
      head_ = std::move(value);
    } else if (value != head_) {
      border_ = begin;
      rest_ = std::move(value);
    }
    return true;
  }

  [[gnu::noinline]] void moveToPages() {
    auto paged = std::make_unique<Paged>(head_);
    auto toRest = [&](const Value&) { return rest_; };
    if (border_ != kEverything.end) paged->update({border_, kEverything.end}, toRest);
    paged_ = std::move(paged);
    head_ = rest_ = {};
  }

  std::unique_ptr<Paged> paged_;          // once it is set, the members below are unused
  std::size_t border_ = kEverything.end;  // where the first run ends
  Value head_{};
  Value rest_{};
};

}  // namespace mirrored::detail
