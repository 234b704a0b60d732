// What is timed in a process of its own: whole programs, and the compiler.

#include <cstdio>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "rows.hpp"

namespace bench {
namespace {

/// What a shell command prints. Throws if it fails.
std::string outputOf(const std::string& command) {
  FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::string text(256, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  if (pclose(pipe) != 0) throw std::runtime_error(command + " failed");
  return text;
}

std::string besideBench(const std::string& file) {
  std::ostringstream quoted;
  quoted << std::filesystem::read_symlink("/proc/self/exe").replace_filename(file);
  return quoted.str();
}

/// The runs of one version of a program.
struct Runs {
  void add(const std::string& arguments) {
    std::string output;
    whole.push_back(
        microsecondsOf([&] { output = outputOf(besideBench("cold") + ' ' + arguments); }));
    std::istringstream(output) >> afterDriver.emplace_back() >> result;
  }

  std::vector<double> whole;
  std::vector<double> afterDriver;
  double result = 0;
};

void comparePrograms(const std::string& work, const std::string& arguments, const Target& target) {
  Runs ours;
  Runs thrust;
  for (int round = 0; round < 5; ++round) {
    ours.add("mirrored " + arguments);
    thrust.add("thrust " + arguments);
  }
  requireClose(ours.result, thrust.result, work.c_str());
  report({work, median(ours.afterDriver) / 1000, "Thrust", median(thrust.afterDriver) / 1000,
          target, "ms"});
  report({"… with the driver's start and exit",
          median(ours.whole) / 1000,
          "Thrust",
          median(thrust.whole) / 1000,
          {},
          "ms"});
}

double millisecondsToCompile(const std::string& compiler, const std::string& file, int rounds) {
  const std::string command = compiler +
                              " -std=c++20 -O3 -I'" BENCH_SOURCE_DIR
                              "/../include' -c '" BENCH_SOURCE_DIR "/compiled/" +
                              file + "' -o " + besideBench("compiled.o");
  std::vector<double> times(static_cast<std::size_t>(rounds));
  for (double& time : times) time = microsecondsOf([&] { outputOf(command); }) / 1000;
  return median(times);
}

}  // namespace

void wholePrograms() {
  comparePrograms("`conjugate_gradient`, 99,856 unknowns", "conjugate_gradient 316", fasterBy(2));
  comparePrograms("`heat`, 512 × 512, 4,000 steps", "heat 512", atMost(1));
  comparePrograms("`nbody`, 8,192 bodies, 50 steps", "nbody 8192", atMost(1));
  comparePrograms("fill, upload, map, download: 16 MiB", "one_shot 4194304", atMost(1));
  comparePrograms("fill, upload, map, download: 1 GiB", "one_shot 268435456", atMost(1));
}

void compileTimes() {
  const std::string nvcc =
      "'" BENCH_NVCC "' -arch=sm_90 --extended-lambda --expt-relaxed-constexpr";
  report({"a file that uses only the vector, by the host's compiler",
          millisecondsToCompile("'" BENCH_CXX "'", "container.cpp", 3), "one second", 1000,
          atMost(1), "ms"});
  report({"a map and a reduce, by nvcc", millisecondsToCompile(nvcc, "skeletons.cu", 1), "Thrust",
          millisecondsToCompile(nvcc, "thrust.cu", 1), atMost(1), "ms"});
}

}  // namespace bench
