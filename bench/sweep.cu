// From one changed element to all of 1 GiB, beside a design that always copies everything.

#include <cmath>

#include "rows.hpp"
#include "whole_array.cuh"

namespace bench {
namespace {

constexpr int kSweepRounds = 5;
constexpr std::size_t kBlock = 1024;

double fractionOf(std::size_t count) { return static_cast<double>(count) / kLarge; }

Work workOf(const std::string& series, std::size_t count, double fraction) {
  return {series + ": " + std::to_string(count), kSweepRounds, 1, fraction};
}

void scatteredWrites(Twins& twins) {
  for (const int power : {0, 6, 10, 13, 15, 16, 17, 18, 19, 20, 22}) {
    const std::size_t count = std::size_t{1} << power;
    twins.compareScatteredWrites(workOf("random `v[i] = x`, then a sum", count, fractionOf(count)),
                                 atMost(1.1), count);
  }
}

void consecutiveWrites(Twins& twins) {
  for (const int power : {0, 14, 20, 24, 26, 28}) {
    const std::size_t count = std::size_t{1} << power;
    const auto change = [=](float* values) {
      std::transform(values, values + count, values, AddOne{});
    };
    twins.compareSums(
        workOf("consecutive writes in a view, then a sum", count, fractionOf(count)), atMost(1.1),
        [&] { change(twins.ours.slice(0, count).hostReadWrite().data()); },
        [&] { change(twins.whole.host); });
  }
}

// The device changes `runs` slices of `length`, which is not timed.
void deviceWrites(Twins& twins, std::size_t runs, std::size_t length) {
  const auto change = [=](Floats& values) {
    for (std::size_t k = 0; k < runs; ++k) {
      const auto slice = values.slice(kLarge / runs * k, length);
      mirrored::map(slice, AddOne{}, slice);
    }
    gpu().synchronize();
  };
  Work work = workOf("download of device writes", runs * length, fractionOf(runs * length));
  work.name += " in " + std::to_string(runs);
  work.rounds = 3;
  compare(work,
          {{"mirrored", [&] { twins.ours.copyDeviceToHost(); }, {}, [&] { change(twins.ours); }},
           {"whole-array", [&] { twins.whole.download(); }, atMost(1.1),
            [&] { change(twins.whole.device); }}});
  require(std::equal(twins.ours.cbegin(), twins.ours.cend(), twins.whole.host), "a download");
}

// The device changes everything, which is not timed. Nothing tells how many reads will follow.
void randomReads(Twins& twins, std::size_t count) {
  const auto change = [](Floats& values) {
    mirrored::map(values, AddOne{}, values);
    gpu().synchronize();
  };
  const auto read = [=](const auto& array) {
    double sum = 0;
    for (std::size_t k = 0; k < count; ++k) sum += array[RandomBits{13}(k) % kLarge];
    return sum;
  };
  double ours = 0;
  double theirs = 0;
  compare({"random `v[i]` of a device-changed vector: " + std::to_string(count), 3},
          {{"mirrored", [&] { ours = read(twins.ours); }, {}, [&] { change(twins.ours); }},
           {"whole-array",
            [&] { twins.whole.download(), theirs = read(twins.whole.host); },
            {},
            [&] { change(twins.whole.device); }}});
  require(ours == theirs, "random reads");
}

}  // namespace

void sweep() {
  Twins twins(14);
  scatteredWrites(twins);
  consecutiveWrites(twins);
  deviceWrites(twins, 1, 1);
  deviceWrites(twins, 1024, kBlock);
  deviceWrites(twins, 16384, kBlock);
  deviceWrites(twins, 16384, 15 * kBlock);
  deviceWrites(twins, 1, kLarge);
  for (const std::size_t count : {100U, 1000U, 20000U}) randomReads(twins, count);
}

}  // namespace bench
