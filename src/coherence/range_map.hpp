#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Gives every index a value, stored as runs with equal neighbours merged. An operation costs
/// one search plus a step for each run that it touches. Even const members need a lock.
///
/// The runs lie in pages, which are short sorted arrays: that spares most changes an allocation,
/// and most steps a cache miss.
template <std::regular Value, std::size_t PageLength = 64>
class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(Value everywhere) : uniform_(std::move(everywhere)) {}
  RangeMap(RangeMap&&) noexcept = default;
  RangeMap& operator=(RangeMap&&) noexcept = default;

  [[nodiscard]] std::size_t runCount() const { return runCount_; }

  /// The whole run that holds `index`.
  [[nodiscard]] std::pair<Range, const Value&> runAt(std::size_t index) const {
    if (pages_.empty()) return {kEverything, uniform_};
    const Place place = find(index);
    return {Range{place->begin, endOf(place)}, place->value};
  }

  /// Whether `test` accepts each run within `range`. Stops at the first that it refuses.
  template <std::predicate<Range, const Value&> Test>
  [[nodiscard]] bool allOf(Range range, Test test) const {
    if (range.empty()) return true;
    if (pages_.empty()) return test(range, uniform_);
    for (Place place = find(range.begin);; place = after(place)) {
      const std::size_t end = endOf(place);
      if (end >= range.end) return test(range, place->value);
      if (!test(Range{std::exchange(range.begin, end), end}, place->value)) return false;
    }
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
    if (pages_.empty()) makeFirstPage();
    if (range.end != kEverything.end) splitAt(range.end);
    Place place = splitAt(range.begin);
    lastFound_ = range.begin == 0 ? place : before(place);  // a run that stays
    const Value* previous = range.begin == 0 ? nullptr : &lastFound_->value;
    for (; place.page != pages_.end() && place.page->first <= range.end; place.run = 0) {
      updateRuns(place, range.end, previous, change);
      place.page = refile(place.page);
    }
  }

  void assign(Range range, const Value& value) {
    update(range, [&](const Value&) { return value; });
  }

 private:
  struct Run {
    std::size_t begin;
    Value value;
  };

  using Runs = std::vector<Run>;
  using Pages = std::map<std::size_t, Runs>;  // by where their first runs begin
  using Page = typename Pages::iterator;

  struct Place {
    Page page{};
    std::size_t run = 0;

    [[nodiscard]] Runs& runs() const { return page->second; }
    [[nodiscard]] auto iterator() const {
      return runs().begin() + static_cast<std::ptrdiff_t>(run);
    }
    const Run* operator->() const { return &runs()[run]; }
  };

  static Place before(Place place) {
    if (place.run == 0) place.run = (--place.page)->second.size();
    return {place.page, place.run - 1};
  }

  static Place after(Place place) {
    if (place.run + 1 < place.runs().size()) return {place.page, place.run + 1};
    return {std::next(place.page)};
  }

  [[nodiscard]] std::size_t endOf(Place place) const {
    const Place next = after(place);
    if (next.run != 0) return next->begin;
    return next.page == pages_.end() ? kEverything.end : next.page->first;
  }

  /// The run that holds `index`. Searches mostly repeat, or stay on their page.
  Place find(std::size_t index) const {
    const Place& place = lastFound_;
    const bool repeats =
        place.run + 1 < place.runs().size() && place->begin <= index && index < endOf(place);
    return repeats ? place : search(index);
  }

  Place search(std::size_t index) const {
    Place& place = lastFound_;
    if (index < place.page->first || index >= endOf({place.page, place.runs().size() - 1})) {
      place.page = std::prev(pages_.upper_bound(index));
    }
    place.run = 0;  // a binary search with no branch to mispredict
    for (std::size_t left = place.runs().size(); left > 1; left -= left / 2) {
      place.run += place.runs()[place.run + left / 2].begin <= index ? left / 2 : 0;
    }
    return place;
  }

  void makeFirstPage() {
    Runs runs;
    runs.reserve(4);
    runs.push_back({0, uniform_});
    lastFound_ = {pages_.emplace(0, std::move(runs)).first};
    uniform_ = {};
  }

  /// Makes a run begin at `index`.
  Place splitAt(std::size_t index) {
    Place place = find(index);
    if (place->begin == index) return place;
    if (place.runs().size() == PageLength) {
      const Place middle{place.page, PageLength / 2};
      pages_.emplace_hint(std::next(place.page), middle->begin,
                          Runs(middle.iterator(), place.runs().end()));
      place.runs().resize(middle.run);
      place = find(index);
    }
    place.runs().insert(std::next(place.iterator()), Run{index, place->value});
    ++runCount_;
    return after(place);
  }

  /// Changes the runs of a page from `first` that begin before `end`. Drops each, up to the one at
  /// `end`, that then equals `previous`.
  template <std::regular_invocable<const Value&> Change>
  void updateRuns(Place first, std::size_t end, const Value*& previous, Change& change) {
    auto kept = first.iterator();
    auto run = kept;
    for (; run != first.runs().end() && run->begin <= end; ++run) {
      Value value = run->begin < end ? Value(change(run->value)) : run->value;
      if (previous != nullptr && *previous == value) continue;
      *kept = {run->begin, std::move(value)};
      previous = &kept++->value;
    }
    runCount_ -= static_cast<std::size_t>(run - kept);
    first.runs().erase(kept, run);
  }

  /// Mends the key of a page that may have lost its first runs, and returns the next page.
  Page refile(Page page) {
    if (page->second.empty()) return pages_.erase(page);
    const Page next = std::next(page);
    if (page->first != page->second.front().begin) {
      auto node = pages_.extract(page);
      node.key() = node.mapped().front().begin;
      pages_.insert(next, std::move(node));
    }
    return next;
  }

  Value uniform_{};      // the value everywhere while there are no pages, as in a new map
  mutable Pages pages_;  // so that a const search can keep its result
  std::size_t runCount_ = 1;
  mutable Place lastFound_;
};

}  // namespace mirrored::detail
