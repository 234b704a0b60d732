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
    return exact_.contains({positions.begin, positions.end}) ||
           (worker.memory == kHost && inspected_.contains(positions));
  }
  [[nodiscard]] bool isEmpty() const { return exact_.empty(); }
  void add(Range positions, Range found) {
    all_ = exact_.empty() ? found
                          : Range{std::min(all_.begin, found.begin), std::max(all_.end, found.end)};
    inspected_ = inspected_.hull(positions);
    exact_[{positions.begin, positions.end}] = found;
  }
  /// What was found for exactly these positions, or else for all that were inspected.
  [[nodiscard]] Range of(Range positions) const {
    if (positions.empty()) return {};
    const auto found = exact_.find({positions.begin, positions.end});
    return found == exact_.end() ? all_ : found->second;
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, Range> exact_;
  Range inspected_;
  Range all_;
};

/// What has been prepared for the next launch of each worker.
template <std::copyable Value>
class Prepared {
 public:
  void set(Memory worker, Range positions, Value value) {
    byWorker_.insert_or_assign(worker, std::pair{positions, std::move(value)});
  }
  void drop(Memory worker) { byWorker_.erase(worker); }
  /// Null unless a worker has exactly these positions.
  [[nodiscard]] const Value* find(Range positions) const {
    for (const auto& [worker, entry] : byWorker_) {
      if (entry.first == positions) return &entry.second;
    }
    return nullptr;
  }

 private:
  std::map<Memory, std::pair<Range, Value>> byWorker_;
};

}  // namespace mirrored::detail
