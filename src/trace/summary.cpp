#include <algorithm>
#include <array>
#include <cstdio>
#include <iomanip>
#include <map>
#include <set>
#include <sstream>

#include "device/quietly.hpp"
#include "trace/batch_summary.hpp"
#include "trace/cause.hpp"
#include "trace/report.hpp"
#include "trace/text.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kOthers = "(others)";
constexpr std::size_t kMaxKeptNames = 1000;
constexpr std::size_t kMaxNameBytes = 100;
constexpr std::size_t kMaxPrintedLines = 40;
// Downloads count as lone reads if they are this many, and on average this small.
constexpr std::size_t kManyDownloads = 100;
constexpr std::size_t kSmallDownloadBytes = std::size_t{64} << 10;

struct Tally {
  std::size_t count = 0;
  std::size_t bytes = 0;

  void add(const Tally& other) {
    count += other.count;
    bytes += other.bytes;
  }
};

/// The entries of a map of tallies, most bytes first.
template <std::totally_ordered Key>
std::vector<std::pair<Key, Tally>> largestFirst(const std::map<Key, Tally>& tallies) {
  std::vector<std::pair<Key, Tally>> entries(tallies.begin(), tallies.end());
  std::ranges::stable_sort(entries, std::greater(), [](const auto& e) { return e.second.bytes; });
  return entries;
}

class Summary final : public Report {
 public:
  Summary() = default;
  Summary(const Summary&) = delete;
  Summary& operator=(const Summary&) = delete;
  ~Summary() override {
    quietly([&] { std::fputs(text().c_str(), stderr); });
  }

  void add(Activity activity, Timing /*timing*/) override {
    batches_.add(activity);
    if (activity.isIssue()) return;
    const Tally tally{activity.runs, activity.bytes()};
    const std::string name = activity.ranges.empty() ? "" : keep(activity.ranges.front().label);
    Table& table = activity.kind == Activity::Kind::kernel ? kernels_ : copies_;
    table[{name, activity.kindName(), activity.cause + (activity.isReplayed ? ", replayed" : "")}]
        .add(tally);
    totals_[activity.kind].add(tally);
    if (activity.kind == Activity::Kind::download && activity.cause == kElementAccess &&
        name != kOthers) {
      loneReads_[name].add({1, tally.bytes});
    }
  }

  void addWaste(std::uint64_t /*context*/, const Label& label, Waste waste,
                std::size_t bytes) override {
    wastes_[{keep(label), waste}].add({1, bytes});
  }

  void addBreak(std::uint64_t /*context*/, const std::string& cause) override {
    batches_.addBreak(cause);
  }

 private:
  using Table = std::map<std::array<std::string, 3>, Tally>;  // by container, kind and cause

  // Temporaries are not to crowd out what the user has named, so each kind has its own room.
  std::string keep(const Label& label) {
    std::set<std::string>& kept = label.name.empty() ? numbered_ : named_;
    std::string name = escaped(label.text().substr(0, kMaxNameBytes));
    if (kept.size() < kMaxKeptNames) kept.insert(name);
    return kept.contains(name) ? name : kOthers;
  }

  static void printTable(std::ostream& out, const Table& table) {
    auto rows = largestFirst(table);
    for (; rows.size() > kMaxPrintedLines; rows.pop_back()) {
      rows[kMaxPrintedLines - 1].first = {"(the rest)", "", ""};
      rows[kMaxPrintedLines - 1].second.add(rows.back().second);
    }
    for (const auto& [key, tally] : rows) {
      printRow(out, key, std::to_string(tally.count), sizeText(tally.bytes));
    }
  }

  static void printRow(std::ostream& out, const Table::key_type& key, const std::string& count,
                       const std::string& size) {
    out << "  " << std::left << std::setw(20) << key[0] << ' ' << std::setw(10) << key[1] << ' '
        << std::setw(30) << key[2] << std::right << std::setw(9) << count << std::setw(12) << size
        << '\n';
  }

  void printWaste(std::ostream& out) {
    for (const auto& [name, reads] : loneReads_) {
      if (reads.count >= kManyDownloads && reads.bytes / reads.count <= kSmallDownloadBytes) {
        wastes_[{name, Waste::loneReads}] = reads;
      }
    }
    auto wastes = largestFirst(wastes_);
    wastes.resize(std::min(wastes.size(), kMaxPrintedLines));
    out << (wastes.empty() ? "No waste was found.\n" : "Waste:\n");
    for (const auto& [key, tally] : wastes) {
      out << "  " << key.first << ": " << sizeText(tally.bytes) << ' ' << explanationOf(key.second)
          << ".\n    " << remedyFor(key.second) << '\n';
    }
  }

  std::string text() {
    std::ostringstream out;
    out << "mirrored: " << sizeText(totals_[Activity::Kind::upload].bytes) << " to devices, "
        << sizeText(totals_[Activity::Kind::download].bytes) << " to the host, "
        << sizeText(totals_[Activity::Kind::peerCopy].bytes) << " between devices, "
        << totals_[Activity::Kind::kernel].count << " kernels\n";
    printRow(out, {"container", "what", "caused by"}, "count", "size");
    printTable(out, copies_);
    printTable(out, kernels_);
    batches_.print(out);
    printWaste(out);
    if (copies_.empty())
      out << "Nothing moved. With no GPU, MIRRORED_DEVICES=emulated:1 shows what would.\n";
    if (!numbered_.empty()) out << "setName() names a container in this table.\n";
    return out.str();
  }

  std::set<std::string> named_;
  std::set<std::string> numbered_;
  Table copies_;
  Table kernels_;
  BatchSummary batches_;
  std::map<Activity::Kind, Tally> totals_;
  std::map<std::string, Tally> loneReads_;
  std::map<std::pair<std::string, Waste>, Tally> wastes_;
};

}  // namespace

std::unique_ptr<Report> openSummary() { return std::make_unique<Summary>(); }

}  // namespace mirrored::detail
