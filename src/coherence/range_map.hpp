#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <utility>
#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Gives every index a value, stored as runs with equal neighbours merged. An operation costs
/// one search plus a step for each run that it touches. Even const members need a lock.
///
/// The runs lie in short sorted arrays, so that a search stays in the cache and an insertion moves
/// little.
template <std::regular Value, std::size_t PageLength = 64>
class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(Value everywhere) : uniform_(std::move(everywhere)) {}

  [[nodiscard]] std::size_t runCount() const { return runCount_; }

  /// The whole run that holds `index`.
  [[nodiscard]] std::pair<Range, const Value&> runAt(std::size_t index) const {
    if (pages_.empty()) return {kEverything, uniform_};
    const Place place = find(index);
    return {Range{at(place).begin, endOf(place)}, at(place).value};
  }

  /// Whether `test` accepts each run within `range`. Stops at the first that it refuses.
  template <std::predicate<Range, const Value&> Test>
  [[nodiscard]] bool allOf(Range range, Test test) const {
    if (range.empty()) return true;
    if (pages_.empty()) return test(range, uniform_);
    for (Place place = find(range.begin);; place = after(place)) {
      const std::size_t end = endOf(place);
      if (end >= range.end) return test(range, at(place).value);
      if (!test(Range{std::exchange(range.begin, end), end}, at(place).value)) return false;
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
    if (pages_.empty()) {
      pages_.push_back({0, {Run{0, uniform_}}});
      uniform_ = {};
    }
    if (range.end != kEverything.end) splitAt(range.end);
    const Place first = splitAt(range.begin);

    const Value* previous = range.begin == 0 ? nullptr : &at(before(first)).value;
    std::size_t page = first.page;
    for (std::size_t from = first.run; page < pages_.size() && pages_[page].begin <= range.end;
         from = 0) {
      updatePage(pages_[page++], from, range.end, previous, change);
    }
    const auto touched = pages_.begin() + static_cast<std::ptrdiff_t>(page);
    pages_.erase(std::remove_if(pages_.begin() + static_cast<std::ptrdiff_t>(first.page), touched,
                                [](const Page& each) { return each.runs.empty(); }),
                 touched);
  }

  void assign(Range range, const Value& value) {
    update(range, [&](const Value&) { return value; });
  }

 private:
  struct Run {
    std::size_t begin;
    Value value;
  };

  struct Page {
    std::size_t begin;  // that of its first run
    std::vector<Run> runs;

    [[nodiscard]] auto iteratorAt(std::size_t k) {
      return runs.begin() + static_cast<std::ptrdiff_t>(k);
    }
  };

  struct Place {
    std::size_t page = 0;
    std::size_t run = 0;
  };

  [[nodiscard]] const Run& at(Place place) const { return pages_[place.page].runs[place.run]; }

  [[nodiscard]] Place before(Place place) const {
    if (place.run != 0) return {place.page, place.run - 1};
    return {place.page - 1, pages_[place.page - 1].runs.size() - 1};
  }

  [[nodiscard]] Place after(Place place) const {
    if (place.run + 1 < pages_[place.page].runs.size()) return {place.page, place.run + 1};
    return {place.page + 1, 0};
  }

  [[nodiscard]] std::size_t endOf(Place place) const {
    const Place next = after(place);
    if (next.run != 0) return at(next).begin;
    return next.page < pages_.size() ? pages_[next.page].begin : kEverything.end;
  }

  [[nodiscard]] bool holds(Place place, std::size_t index) const {
    return place.page < pages_.size() && place.run < pages_[place.page].runs.size() &&
           at(place).begin <= index && index < endOf(place);
  }

  /// The last of some pages or runs that begins at `index` or before. It has no branch to
  /// mispredict.
  template <class Part>
    requires std::same_as<Part, Page> || std::same_as<Part, Run>
  static std::size_t search(const std::vector<Part>& parts, std::size_t index) {
    std::size_t found = 0;
    for (std::size_t left = parts.size(); left > 1; left -= left / 2) {
      found += parts[found + left / 2].begin <= index ? left / 2 : 0;
    }
    return found;
  }

  /// The run that holds `index`. Searches mostly repeat.
  Place find(std::size_t index) const {
    if (holds(lastFound_, index)) return lastFound_;
    const std::size_t page = search(pages_, index);
    return lastFound_ = {page, search(pages_[page].runs, index)};
  }

  /// Makes a run begin at `index`.
  Place splitAt(std::size_t index) {
    Place place = find(index);
    if (at(place).begin == index) return place;
    if (pages_[place.page].runs.size() == PageLength) {
      halve(place.page);
      place = find(index);
    }
    Page& page = pages_[place.page];
    page.runs.insert(page.iteratorAt(place.run + 1), Run{index, at(place).value});
    ++runCount_;
    return {place.page, place.run + 1};
  }

  void halve(std::size_t page) {
    const auto middle = pages_[page].iteratorAt(PageLength / 2);
    pages_.insert(pages_.begin() + static_cast<std::ptrdiff_t>(page + 1),
                  Page{middle->begin, {middle, pages_[page].runs.end()}});
    pages_[page].runs.resize(PageLength / 2);
  }

  /// Changes the runs from `from` that begin before `end`, and drops each, up to the one at `end`,
  /// that then equals `previous`.
  template <std::regular_invocable<const Value&> Change>
  void updatePage(Page& page, std::size_t from, std::size_t end, const Value*& previous,
                  Change& change) {
    auto kept = page.iteratorAt(from);
    auto run = kept;
    for (; run != page.runs.end() && run->begin <= end; ++run) {
      Value value = run->begin < end ? Value(change(run->value)) : run->value;
      if (previous != nullptr && *previous == value) continue;
      *kept = {run->begin, std::move(value)};
      previous = &kept++->value;
    }
    runCount_ -= static_cast<std::size_t>(run - kept);
    page.runs.erase(kept, run);
    if (!page.runs.empty()) page.begin = page.runs.front().begin;
  }

  Value uniform_{};  // the value everywhere until there are pages, so that a new map allocates
                     // nothing
  std::vector<Page> pages_;
  std::size_t runCount_ = 1;
  mutable Place lastFound_;
};

}  // namespace mirrored::detail
