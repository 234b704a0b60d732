#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// The runs of a `RangeMap` that has had more than two, with the members that it has. They lie in
/// pages, which are short sorted arrays: that spares most changes an allocation, and most steps a
/// cache miss.
template <std::regular Value, std::size_t PageLength>
class PagedRuns {
 public:
  explicit PagedRuns(const Value& everywhere) {
    Runs runs;
    runs.reserve(4);
    runs.push_back({0, everywhere});
    lastFound_ = {pages_.emplace(0, std::move(runs)).first};
  }
  PagedRuns(const PagedRuns&) = delete;
  PagedRuns& operator=(const PagedRuns&) = delete;

  [[nodiscard]] std::size_t runCount() const { return runCount_; }

  [[nodiscard]] std::pair<Range, const Value&> runAt(std::size_t index) const {
    const Cursor cursor = find(index);
    return {lastRun_, cursor->value};
  }

  /// `range` is not empty.
  template <std::predicate<Range, const Value&> Test>
  [[nodiscard]] bool allOf(Range range, Test& test) const {
    Cursor cursor = find(range.begin);
    for (std::size_t end = lastRun_.end; end < range.end; end = endOf(cursor)) {
      if (!test(Range{std::exchange(range.begin, end), end}, cursor->value)) return false;
      cursor = after(cursor);
    }
    return test(range, cursor->value);
  }

  /// `range` is not empty.
  template <std::regular_invocable<const Value&> Change>
  void update(Range range, Change& change) {
    if (range.end != kEverything.end) splitAt(range.end);
    Cursor cursor = splitAt(range.begin);
    lastRun_ = {};
    lastFound_ = range.begin == 0 ? cursor : before(cursor);  // a run that stays
    const Value* previous = range.begin == 0 ? nullptr : &lastFound_->value;
    for (; cursor.page != pages_.end() && cursor.page->first <= range.end; cursor.run = 0) {
      updateRuns(cursor, range.end, previous, change);
      cursor.page = refile(cursor.page);
    }
  }

 private:
  struct Run {
    std::size_t begin;
    Value value;
  };

  using Runs = std::vector<Run>;
  using Pages = std::map<std::size_t, Runs>;  // by where their first runs begin
  using Page = typename Pages::iterator;

  struct Cursor {
    Page page{};
    std::size_t run = 0;

    [[nodiscard]] Runs& runs() const { return page->second; }
    [[nodiscard]] auto iterator() const {
      return runs().begin() + static_cast<std::ptrdiff_t>(run);
    }
    const Run* operator->() const { return &runs()[run]; }
  };

  static Cursor before(Cursor cursor) {
    if (cursor.run == 0) cursor.run = (--cursor.page)->second.size();
    return {cursor.page, cursor.run - 1};
  }

  /// Most maps have one page, and a step through a tree is a call.
  [[nodiscard]] Page nextOf(Page page) const {
    return pages_.size() == 1 ? pages_.end() : std::next(page);
  }

  [[nodiscard]] Cursor after(Cursor cursor) const {
    if (cursor.run + 1 < cursor.runs().size()) return {cursor.page, cursor.run + 1};
    return {nextOf(cursor.page)};
  }

  [[nodiscard]] std::size_t endOf(Cursor cursor) const {
    const Cursor next = after(cursor);
    if (next.run != 0) return next->begin;
    return next.page == pages_.end() ? kEverything.end : next.page->first;
  }

  /// The run that holds `index`. Searches mostly repeat, or stay on their page.
  Cursor find(std::size_t index) const {
    return lastRun_.begin <= index && index < lastRun_.end ? lastFound_ : search(index);
  }

  [[gnu::noinline]] Cursor search(std::size_t index) const {
    Cursor& cursor = lastFound_;
    const Page next = nextOf(cursor.page);
    if (index < cursor.page->first || (next != pages_.end() && index >= next->first))
      cursor.page = std::prev(pages_.upper_bound(index));
    cursor.run = 0;  // a binary search with no branch to mispredict
    for (std::size_t left = cursor.runs().size(); left > 1; left -= left / 2) {
      cursor.run += cursor.runs()[cursor.run + left / 2].begin <= index ? left / 2 : 0;
    }
    lastRun_ = {cursor->begin, endOf(cursor)};
    return cursor;
  }

  /// Makes a run begin at `index`.
  Cursor splitAt(std::size_t index) {
    Cursor cursor = find(index);
    if (cursor->begin == index) return cursor;
    if (cursor.runs().size() == PageLength) {
      const Cursor middle{cursor.page, PageLength / 2};
      pages_.emplace_hint(std::next(cursor.page), middle->begin,
                          Runs(middle.iterator(), cursor.runs().end()));
      cursor.runs().resize(middle.run);
      cursor = search(index);
    }
    lastRun_ = {};
    cursor.runs().insert(std::next(cursor.iterator()), Run{index, cursor->value});
    ++runCount_;
    return after(cursor);
  }

  /// Changes the runs of a page from `first` that begin before `end`. Drops each, up to the one at
  /// `end`, that then equals `previous`.
  template <std::regular_invocable<const Value&> Change>
  void updateRuns(Cursor first, std::size_t end, const Value*& previous, Change& change) {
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
    const Page next = nextOf(page);
    if (page->first != page->second.front().begin) {
      auto node = pages_.extract(page);
      node.key() = node.mapped().front().begin;
      pages_.insert(next, std::move(node));
    }
    return next;
  }

  mutable Pages pages_;  // so that a const search can keep its result
  std::size_t runCount_ = 1;
  mutable Cursor lastFound_;
  mutable Range lastRun_;  // that of `lastFound_`; empty once the runs have changed
};

}  // namespace mirrored::detail
