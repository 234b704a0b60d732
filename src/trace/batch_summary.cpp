#include "trace/batch_summary.hpp"

#include <algorithm>
#include <utility>

namespace mirrored::detail {
namespace {

constexpr std::size_t kMostKindsOfKernels = 1000;
// A batch is suggested for this many short kernels, of kinds that each came often.
constexpr std::size_t kManyKernels = 200;
constexpr std::size_t kOften = 16;

/// Prints `name (count)` for each entry, the most frequent first.
void printCounts(std::ostream& out, const std::map<std::string, std::size_t>& counts) {
  std::vector<std::pair<std::string, std::size_t>> entries(counts.begin(), counts.end());
  std::ranges::stable_sort(entries, std::greater(), [](const auto& entry) { return entry.second; });
  for (const char* separator = ""; const auto& [name, count] : entries)
    out << std::exchange(separator, ", ") << name << " (" << count << ')';
}

}  // namespace

void BatchSummary::add(const Activity& activity) {
  if (activity.kind == Activity::Kind::replay) {
    ++replays_;
    replayed_ += activity.runs;
    graphs_ += activity.makesGraph ? 1 : 0;
    updates_ += activity.updates;
  } else if (activity.suitsBatch) {
    if (shortKernels_.size() == kMostKindsOfKernels)
      std::erase_if(shortKernels_, [](const auto& kind) { return kind.second < kOften; });
    const std::pair kind{activity.cause, activity.bytes()};
    if (shortKernels_.size() < kMostKindsOfKernels || shortKernels_.contains(kind))
      ++shortKernels_[kind];
  }
}

void BatchSummary::print(std::ostream& out) const {
  if (replays_ != 0 || !breaks_.empty()) printBatches(out);
  printSuggestion(out);
}

void BatchSummary::printBatches(std::ostream& out) const {
  out << "Launch batches: " << replayed_ << " commands in " << replays_ << " replays of " << graphs_
      << " graphs; " << updates_ << " had new arguments.\n";
  if (breaks_.empty()) return;
  printCounts(out << "  Broken by: ", breaks_);
  out << ".\n";
}

void BatchSummary::printSuggestion(std::ostream& out) const {
  std::map<std::string, std::size_t> byCause;
  std::size_t total = 0;
  for (const auto& [kind, count] : shortKernels_) {
    if (count < kOften) continue;
    byCause[kind.first] += count;
    total += count;
  }
  if (total < kManyKernels) return;
  printCounts(out << "Short kernels repeated outside a launch batch: ", byCause);
  out << ".\n  Put \"mirrored::LaunchBatch batch;\" before their loop.\n";
}

}  // namespace mirrored::detail
