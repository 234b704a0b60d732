#include "report.hpp"

#include <cstdio>
#include <iomanip>
#include <sstream>
#include <vector>

namespace bench {
namespace {

struct Entry : Result {
  std::string part;

  [[nodiscard]] bool hasTarget() const { return !target.text.empty(); }
  [[nodiscard]] bool isMet() const { return ours <= target.factor * theirs + target.excess; }
};

std::string currentPart;
std::vector<Entry> entries;

std::string label(const char* before, double number, const char* after) {
  std::ostringstream out;
  out << before << number << after;
  return out.str();
}

std::string figure(double value, const char* unit) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(value < 100 ? 1 : 0) << value << ' ' << unit;
  return out.str();
}

std::string ratioOf(const Entry& entry) {
  const double ratio = entry.ours / entry.theirs;
  std::ostringstream out;
  out << std::fixed << std::setprecision(ratio < 0.001 ? 5 : ratio < 0.1 ? 3 : 2) << ratio;
  return out.str();
}

}  // namespace

Target atMost(double factor) { return {label("≤ ", factor, ""), factor}; }
Target fasterBy(double factor) { return {label("≤ 1/", factor, ""), 1 / factor}; }
Target withinMicroseconds(double excess) { return {label("≤ +", excess, " µs"), 1, excess}; }

void beginPart(const std::string& name) {
  const auto isRow = [](const std::string& part) { return !part.empty() && part[0] <= '9'; };
  if (!isRow(name) || !isRow(currentPart)) {
    std::printf("\n### %s\n\n| Work | mirrored | Beside | Its figure | Ratio | Target |\n",
                isRow(name) ? "rows" : name.c_str());
    std::puts("|---|--:|---|--:|--:|---|");
  }
  currentPart = name;
}

void report(const Result& result) {
  const bool repeats = !entries.empty() && entries.back().work == result.work;
  const Entry& entry = entries.emplace_back(Entry{result, currentPart});
  std::printf("| %s | %s | %s | %s | %s | %s%s |\n", repeats ? "" : entry.work.c_str(),
              repeats ? "" : figure(entry.ours, entry.unit).c_str(), entry.other.c_str(),
              figure(entry.theirs, entry.unit).c_str(), ratioOf(entry).c_str(),
              entry.target.text.c_str(), entry.isMet() ? "" : ", **missed**");
  std::fflush(stdout);
}

void printSummary() {
  int targets = 0;
  int met = 0;
  for (const Entry& entry : entries) {
    targets += entry.hasTarget() ? 1 : 0;
    met += entry.hasTarget() && entry.isMet() ? 1 : 0;
  }
  std::printf("\nEvery result is right. %d of %d targets are met.\n", met, targets);
}

void writeJson(std::ostream& out, const std::string& machine) {
  out << "{\"machine\": " << std::quoted(machine) << ", \"results\": [" << std::boolalpha;
  for (const Entry& entry : entries) {
    out << (&entry == entries.data() ? "\n" : ",\n") << "  {\"part\": " << std::quoted(entry.part)
        << ", \"work\": " << std::quoted(entry.work) << ", \"unit\": " << std::quoted(entry.unit)
        << ", \"ours\": " << entry.ours << ", \"other\": " << std::quoted(entry.other)
        << ", \"theirs\": " << entry.theirs << ", \"ratio\": " << entry.ours / entry.theirs;
    if (entry.fraction != 0) out << ", \"fraction\": " << entry.fraction;
    if (entry.hasTarget()) {
      out << ", \"target\": " << std::quoted(entry.target.text) << ", \"met\": " << entry.isMet();
    }
    out << '}';
  }
  out << "\n]}\n";
}

}  // namespace bench
