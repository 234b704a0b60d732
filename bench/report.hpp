#pragma once

#include <limits>
#include <ostream>
#include <string>

namespace bench {

/// What our figure may be at most: `factor` times the other's, plus `excess`.
struct Target {
  std::string text;  ///< Empty if the other is only shown.
  double factor = std::numeric_limits<double>::infinity();
  double excess = 0;
};

Target atMost(double factor);
Target fasterBy(double factor);
Target withinMicroseconds(double excess);

/// One of our figures beside another's.
struct Result {
  std::string work;
  double ours;
  std::string other;
  double theirs;
  Target target{};
  const char* unit = "µs";
  double fraction = 0;  ///< In a sweep, how much of the array has changed.
};

/// Starts the Markdown table of a part of the benchmark.
void beginPart(const std::string& name);

/// Prints a row of that table, and keeps it for `writeJson`.
void report(const Result& result);

/// Prints how many targets were met.
void printSummary();

void writeJson(std::ostream& out, const std::string& machine);

}  // namespace bench
