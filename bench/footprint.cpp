// The host memory that vectors take beyond their elements.

#include <malloc.h>
#include <unistd.h>

#include <fstream>

#include "rows.hpp"

namespace bench {
namespace {

using Ints = mirrored::MirroredVector<int>;

double heapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

double residentBytes() {
  malloc_trim(0);
  double mapped = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

// The elements themselves are mapped, and so are not on the heap.
double heapBytesOfVector() {
  const double before = heapBytes();
  Floats values(kLarge, 1.F);
  values[5] = 2;
  values.deviceReadWrite().close();
  require(values[5] == 2 && values.back() == 1, "the measured vector");
  return heapBytes() - before;
}

/// What `measure` grows by for each of `count` vectors that `make` gives.
template <std::invocable Make>
double bytesEach(std::size_t count, double (*measure)(), Make make) {
  const double before = measure();
  std::vector<decltype(make())> vectors;
  vectors.reserve(count);
  for (std::size_t k = 0; k < count; ++k) vectors.push_back(make());
  for (auto& vector : vectors) vector[0] += 1;
  const double after = measure();
  require(vectors.back().front() == 2, "the measured vectors");
  return (after - before) / static_cast<double>(count);
}

template <class Array>
  requires requires(Array array) { array.reserve(1); }
Array withOneOfMany(Array array) {
  array.reserve(1 << 20);
  array.push_back(1);
  return array;
}

}  // namespace

void bookkeepingMemory() {
  heapBytesOfVector();  // the context and the driver set themselves up
  report({"heap memory of a vector used on both sides", heapBytesOfVector() / 1024, "its elements",
          kLarge * sizeof(float) / 1024.0, atMost(0.001), "KiB"});
}

void smallFootprints() {
  for (const std::size_t count : {10'000U, 100'000U}) {
    report({"heap memory of each of " + withCommas(count) + " vectors of four elements",
            bytesEach(count, heapBytes, [] { return Ints({1, 2, 3, 4}, emulated()); }),
            "`std::vector`",
            bytesEach(count, heapBytes, [] { return std::vector{1, 2, 3, 4}; }),
            {"at most 600 B", 0, 600},
            "B"});
  }
  for (const std::size_t count : {100U, 1000U}) {
    report({"resident memory of each of " + withCommas(count) +
                " vectors after `reserve(1 << 20)` and a push",
            bytesEach(count, residentBytes, [] { return withOneOfMany(Ints(emulated())); }),
            "`std::vector`",
            bytesEach(count, residentBytes, [] { return withOneOfMany(std::vector<int>()); }),
            atMost(3), "B"});
  }
}

}  // namespace bench
