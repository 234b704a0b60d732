#include "harness.hpp"

#include <chrono>
#include <cmath>

namespace bench {
namespace {

constexpr int kWarmUpRounds = 2;
// Beside a longer run, cold caches do not show.
constexpr double kShortMicroseconds = 5000;

double timeOnce(const Contender& contender) {
  contender.prepare();
  return microsecondsOf(contender.run);
}

}  // namespace

const mirrored::Context& emulated() {
  static const mirrored::Context context("emulated:1");
  return context;
}

std::string withCommas(std::size_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("wrong result: ") + what);
}

void requireClose(double value, double expected, const char* what) {
  require(std::abs(value - expected) <= 1e-4 * std::abs(expected), what);
}

double microsecondsOf(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare(const Work& work, const std::vector<Contender>& contenders) {
  bool someAreShort = false;
  for (int round = 0; round < kWarmUpRounds; ++round) {
    for (const Contender& contender : contenders) {
      if (timeOnce(contender) < kShortMicroseconds) someAreShort = true;
    }
  }
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < work.rounds; ++round) {
    for (std::size_t k = 0; k < contenders.size(); ++k) {
      // An untimed run keeps a contender from paying for the cold caches that another leaves.
      if (someAreShort) timeOnce(contenders[k]);
      times[k].push_back(timeOnce(contenders[k]) / work.callsPerRun);
    }
  }
  for (std::size_t k = 1; k < contenders.size(); ++k) {
    report({work.name, median(times[0]), contenders[k].name, median(times[k]), contenders[k].target,
            "µs", work.fraction});
  }
}

}  // namespace bench
