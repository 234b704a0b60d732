// The cpu context beside OpenMP loops over the same kind of memory, and on narrow rows beside wide
// ones.

#include <mirrored/skeletons/map.hpp>
#include <mirrored/skeletons/reduce.hpp>
#include <mirrored/skeletons/reduce_grid.hpp>
#include <mirrored/skeletons/stencil.hpp>

#include "harness.hpp"
#include "rows.hpp"

// Clang finds no <omp.h> unless its own OpenMP runtime is installed.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int omp_get_max_threads() noexcept;
extern "C" void omp_set_num_threads(int count) noexcept;
// NOLINTEND(readability-identifier-naming)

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

/// Keeps OpenMP to one thread for as long as it lives.
class SingleThread {
 public:
  SingleThread() { omp_set_num_threads(1); }
  SingleThread(const SingleThread&) = delete;
  SingleThread& operator=(const SingleThread&) = delete;
  ~SingleThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

struct CrossSum {
  MIRRORED_FN int operator()(mirrored::Window<int> w) const {
    return w(-1, 0) + w(0, -1) + w(0, 0) + w(0, 1) + w(1, 0);
  }
};

/// Random numbers in rows of one length, and what is made of them.
class RowsOnCpu {
 public:
  RowsOnCpu(const mirrored::Context& cpu, std::size_t count, std::size_t length)
      : rows_(count / length),
        length_(length),
        grid_({rows_, length}, 0, cpu),
        crosses_({rows_, length}, 0, cpu),
        sums_(rows_, cpu) {
    std::size_t i = 0;
    for (int& value : grid_.hostWrite()) value = static_cast<int>(RandomBits{5}(i++) % 1000);
  }

  void runStencil() { mirrored::stencil(crosses_, CrossSum{}, grid_, 1, mirrored::Edge::clamp()); }
  void sumRows() { mirrored::reduceRows(sums_, grid_, 0); }

  void check() const {
    const int* const values = grid_.data();
    const int* const crosses = crosses_.data();
    const int* const sums = sums_.data();
    for (std::size_t y = 0; y < rows_; ++y) {
      const int* const row = values + y * length_;
      const int* const above = y == 0 ? row : row - length_;
      const int* const below = y + 1 == rows_ ? row : row + length_;
      int sum = 0;
      for (std::size_t x = 0; x < length_; ++x) {
        const int sides = row[x == 0 ? x : x - 1] + row[x + 1 == length_ ? x : x + 1];
        require(crosses[y * length_ + x] == above[x] + row[x] + below[x] + sides,
                "a stencil on the CPU");
        sum += row[x];
      }
      require(sums[y] == sum, "the sums of rows on the CPU");
    }
  }

 private:
  std::size_t rows_;
  std::size_t length_;
  mirrored::MirroredGrid<int> grid_;
  mirrored::MirroredGrid<int> crosses_;
  mirrored::MirroredVector<int> sums_;
};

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

void narrowRows() {
  const mirrored::Context cpu("cpu");
  const SingleThread single;
  for (const std::size_t millions : {3U, 30U}) {
    RowsOnCpu narrow(cpu, millions * 1'000'000, 3);
    RowsOnCpu wide(cpu, millions * 1'000'000, 1000);
    const std::string size = ", " + std::to_string(millions) + " million ints, one thread";
    compare({"5-point stencil on rows of 3" + size, 11},
            {{"mirrored", [&] { narrow.runStencil(); }},
             {"rows of 1,000", [&] { wide.runStencil(); }, atMost(3)}});
    compare({"`reduceRows` on rows of 3" + size, 11},
            {{"mirrored", [&] { narrow.sumRows(); }},
             {"rows of 1,000", [&] { wide.sumRows(); }, atMost(3)}});
    narrow.check();
    wide.check();
  }
}

}  // namespace bench
