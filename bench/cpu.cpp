// The cpu context beside OpenMP loops over the same kind of memory.

#include <mirrored/skeletons/map.hpp>
#include <mirrored/skeletons/reduce.hpp>

#include "harness.hpp"
#include "rows.hpp"

namespace bench {
namespace {

void openMpSaxpy(const float* x, float* y) {
#pragma omp parallel for simd schedule(static)
  for (std::size_t i = 0; i < kLarge; ++i) y[i] = Saxpy{}(x[i], y[i]);
}

float openMpSum(const float* x) {
  float sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
  for (std::size_t i = 0; i < kLarge; ++i) sum += x[i];
  return sum;
}

// Centred on zero, because a running sum of positive floats stops growing at 2^24.
Floats randomOnCpu(const mirrored::Context& cpu, std::uint64_t seed) {
  Floats values(kLarge, cpu);
  mirrored::map(
      values, [=](std::size_t i) { return RandomFloat{seed}(i)-0.5F; }, mirrored::indices(kLarge));
  return values;
}

}  // namespace

void cpuKernels() {
  const mirrored::Context cpu("cpu");
  const Floats x = randomOnCpu(cpu, 3);
  Floats y = randomOnCpu(cpu, 4);
  Floats plainY = randomOnCpu(cpu, 4);
  compare({"13. saxpy on `cpu`, 1 GiB each", 11},
          {{"mirrored", [&] { mirrored::map(y, Saxpy{}, x, y); }},
           {"OpenMP SIMD", [&] { openMpSaxpy(x.data(), plainY.data()); }, atMost(1.1)}});
  require(y == plainY, "saxpy on the CPU");

  float ours = 0;
  float theirs = 0;
  compare({"13. sum on `cpu`, 1 GiB", 11},
          {{"mirrored", [&] { ours = mirrored::reduce(x); }},
           {"OpenMP SIMD", [&] { theirs = openMpSum(x.data()); }, atMost(1.25)}});
  double exact = 0;
  for (const float value : x) exact += value;
  requireClose(ours, exact, "sum on the CPU");
  require(std::abs(theirs - exact) < 1e-2 * std::abs(exact), "OpenMP's sum");
}

}  // namespace bench
