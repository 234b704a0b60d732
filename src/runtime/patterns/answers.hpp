#pragma once

#include <algorithm>
#include <map>

#include "coherence/holders.hpp"
#include "mirrored/runtime/job.hpp"

// What inspectors remember during one call.

namespace mirrored::detail {

/// The range that each inspected range of positions reads.
class Findings {
 public:
  /// Whether inspecting would add nothing. The host has the whole array at hand, so a wider answer
  /// serves it as well.
  [[nodiscard]] bool has(Range positions, const Worker& worker) const {
    return find(positions) != nullptr || (worker.memory == kHost && inspected_.contains(positions));
  }
  [[nodiscard]] bool isEmpty() const { return first_.empty(); }
  /// Everything from the first to the last that was found.
  [[nodiscard]] Range all() const { return all_; }
  void add(Range positions, Range found) {
    all_ = first_.empty() ? found
                          : Range{std::min(all_.begin, found.begin), std::max(all_.end, found.end)};
    inspected_ = inspected_.hull(positions);
    Finding* const same = std::ranges::find(first_, positions, &Finding::positions);
    if (same != first_.end()) {
      same->found = found;
    } else if (first_.size() < kFew) {
      first_.push_back({positions, found});
    } else {
      later_[{positions.begin, positions.end}] = found;
    }
  }
  /// What was found for exactly these positions, or else for all that were inspected.
  [[nodiscard]] Range of(Range positions) const {
    if (positions.empty()) return {};
    const Range* const found = find(positions);
    return found == nullptr ? all_ : *found;
  }

 private:
  struct Finding {
    Range positions;
    Range found;
  };

  static constexpr std::size_t kFew = 8;

  [[nodiscard]] const Range* find(Range positions) const {
    for (const Finding& finding : first_) {
      if (finding.positions == positions) return &finding.found;
    }
    const auto found = later_.find({positions.begin, positions.end});
    return found == later_.end() ? nullptr : &found->second;
  }

  ShortList<Finding, kFew> first_;  // enough for the parts of a call, if not for its chunks
  std::map<std::pair<std::size_t, std::size_t>, Range> later_;
  Range inspected_;
  Range all_;
};

/// What has been prepared for the next launch of each worker.
template <std::copyable Value>
class Prepared {
 public:
  void set(Memory worker, Range positions, Value value) {
    drop(worker);
    entries_.push_back({worker, positions, std::move(value)});
  }
  void drop(Memory worker) {
    entries_.eraseIf([=](const Entry& entry) { return entry.worker == worker; });
  }
  /// That of the lowest worker that has exactly these positions, or null.
  [[nodiscard]] const Value* find(Range positions) const {
    const Entry* lowest = nullptr;
    for (const Entry& entry : entries_) {
      if (entry.positions == positions && (lowest == nullptr || entry.worker < lowest->worker))
        lowest = &entry;
    }
    return lowest == nullptr ? nullptr : &lowest->value;
  }

 private:
  struct Entry {
    Memory worker;
    Range positions;
    Value value;
  };

  ShortList<Entry, 4> entries_;
};

}  // namespace mirrored::detail
