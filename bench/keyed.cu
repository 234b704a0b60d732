// Sums over runs of equal keys, beside CUB with its count in pinned memory.

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/std/functional>

#include "keys.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kKeyedRounds = 21;

/// Where the run of an index starts. One index in ten starts a run.
struct StartOfRun {
  MIRRORED_FN unsigned operator()(std::size_t i) const {
    while (i != 0 && RandomKey{17, 10}(i) != 0) --i;
    return static_cast<unsigned>(i);
  }
};

/// The same keys and values for us and for CUB.
struct KeyedRuns {
  void compareReductions() const {
    Keys outKeys(gpu());
    Floats sums(gpu());
    std::size_t runs = 0;
    const auto runOurs = [&] {
      runs = mirrored::reduceByKey(outKeys, sums, keys, values, mirrored::Plus{});
      gpu().synchronize();
    };
    const Raw<unsigned> rawOutKeys(kLarge);
    const Pinned pinned(1);
    int* const cubsRuns = reinterpret_cast<int*>(pinned.data());
    const CubCall withCub([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(scratch, bytes, rawKeys.begin(), rawOutKeys.begin(),
                                            rawValues.begin(), rawSums.begin(), cubsRuns,
                                            cuda::std::plus<>{}, static_cast<int>(kLarge));
    });
    compare({"17. `reduceByKey` of 2^28 floats in runs of about 10", kKeyedRounds},
            {{"mirrored", runOurs}, {"CUB", std::cref(withCub), atMost(1.15)}});
    require(std::cmp_equal(runs, *cubsRuns) && outKeys.size() == runs && sums.size() == runs,
            "the number of runs");
    require(agree(outKeys, rawOutKeys.begin()), "the keys of runs");
    requireSums(sums, runOurs, "reduceByKey");
  }

  void compareRestartingScans() const {
    Floats sums(kLarge, gpu());
    const auto runOurs = [&] {
      mirrored::inclusiveScanByKey(sums, keys, values, mirrored::Plus{});
      gpu().synchronize();
    };
    const CubCall withCub([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, rawKeys.begin(), rawValues.begin(),
                                                rawSums.begin(), static_cast<int>(kLarge));
    });
    compare({"17. `inclusiveScanByKey` of the same", kKeyedRounds},
            {{"mirrored", runOurs}, {"CUB", std::cref(withCub)}});
    requireSums(sums, runOurs, "inclusiveScanByKey");
  }

  /// They must be close to CUB's, and have the same bits after another run.
  void requireSums(Floats& sums, const std::function<void()>& run, const std::string& call) const {
    require(nearlyAgree(sums, rawSums.begin()), call.c_str());
    const Raw earlier(sums);
    regenerate(sums, RandomFloat{1});
    run();
    require(agree(sums, earlier.begin()), ("the bits of a second " + call).c_str());
  }

  const Keys keys = generated(kLarge, StartOfRun{});
  const Floats values = randomFloats(kLarge, 18);
  const Raw<unsigned> rawKeys{keys};
  const Raw<float> rawValues{values};
  const Raw<float> rawSums{kLarge};
};

}  // namespace

void sumsByKey() {
  const KeyedRuns runs;
  runs.compareReductions();
  runs.compareRestartingScans();
}

}  // namespace bench
