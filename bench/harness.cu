#include <chrono>
#include <cmath>
#include <cstdio>

#include "harness.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kWarmUpRounds = 3;

// The untimed call keeps a contender from paying for the cold caches that a slow one leaves.
double microsecondsOf(const Contender& contender) {
  contender.run();
  const auto start = std::chrono::steady_clock::now();
  contender.run();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

const mirrored::Context& gpu() {
  static const mirrored::Context context("cuda:0");
  return context;
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("wrong result: ") + what);
}

void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

void requireClose(double value, double expected, const char* what) {
  require(std::abs(value - expected) <= 1e-4 * std::abs(expected), what);
}

Floats randomFloats(std::size_t count, std::uint64_t seed) {
  Floats values(count, gpu());
  mirrored::map(values, RandomFloat{seed}, mirrored::indices(count));
  return values;
}

void printHeading() {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, gpu().cudaOrdinal()));
  std::printf("%s, CUDA %d.%d\n%-44s %-22s %12s %12s\n", card.name, CUDART_VERSION / 1000,
              CUDART_VERSION % 1000 / 10, "work", "by", "median us", "ours/theirs");
}

void compare(const std::string& work, int rounds, const std::vector<Contender>& contenders) {
  check(cudaDeviceSynchronize());
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = -kWarmUpRounds; round < rounds; ++round) {
    for (std::size_t k = 0; k < contenders.size(); ++k) {
      const double time = microsecondsOf(contenders[k]);
      if (round >= 0) times[k].push_back(time);
    }
  }
  const double ours = median(times[0]);
  std::printf("%-44s %-22s %12.1f\n", work.c_str(), contenders[0].name.c_str(), ours);
  for (std::size_t k = 1; k < contenders.size(); ++k) {
    const double theirs = median(times[k]);
    std::printf("%-44s %-22s %12.1f %12.3f\n", "", contenders[k].name.c_str(), theirs,
                ours / theirs);
  }
  std::fflush(stdout);
}

}  // namespace bench
