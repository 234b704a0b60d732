#pragma once

#include <charconv>
#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <mirrored/runtime/context.hpp>

namespace samples {

using Arguments = std::vector<std::string>;

/// Runs a sample's main function, and reports what it throws.
template <std::invocable<const Arguments&> Main>
int run(int argc, char** argv, const char* usage, std::size_t maxArguments, Main body) {
  try {
    const Arguments arguments(argv + 1, argv + argc);
    const bool wantsHelp = !arguments.empty() && arguments.front() == "--help";
    if (wantsHelp || arguments.size() > maxArguments) {
      std::fprintf(wantsHelp ? stdout : stderr, "usage: %s\n", usage);
      return wantsHelp ? 0 : 2;
    }
    body(arguments);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

/// The positive number at `position`, or `otherwise` if there are fewer arguments.
inline std::size_t numberAt(const Arguments& arguments, std::size_t position,
                            std::size_t otherwise) {
  if (position >= arguments.size()) return otherwise;
  const std::string& text = arguments[position];
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0' || number == 0) {
    throw std::invalid_argument("expected a positive whole number, not \"" + text + '"');
  }
  return number;
}

/// The finite number at `position`, or `otherwise` if there are fewer arguments.
inline double realAt(const Arguments& arguments, std::size_t position, double otherwise) {
  if (position >= arguments.size()) return otherwise;
  const std::string& text = arguments[position];
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(number)) {
    throw std::invalid_argument("expected a number, not \"" + text + '"');
  }
  return number;
}

/// Says on stderr, once a second, how far a loop has got.
class Progress {
 public:
  explicit Progress(std::size_t steps) : steps_(steps) {}

  void reached(std::size_t step) {
    if (Clock::now() - last_ < std::chrono::seconds(1)) return;
    last_ = Clock::now();
    std::fprintf(stderr, "step %zu of %zu\n", step, steps_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t steps_;
  Clock::time_point last_ = Clock::now();
};

inline void printTraffic() {
  const mirrored::Stats stats = mirrored::Context::global().stats();
  std::printf("bytes moved: %zu to devices, %zu to the host, %zu between devices\n",
              std::size_t{stats.toDevice.bytes}, std::size_t{stats.toHost.bytes},
              std::size_t{stats.betweenDevices.bytes});
}

}  // namespace samples
