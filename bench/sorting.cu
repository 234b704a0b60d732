// Sorts, beside CUB with its scratch memory ready and a second buffer that it may leave them in.

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "keys.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kSortRounds = 11;
constexpr int kSortedCount = static_cast<int>(kLarge);
constexpr std::size_t kSortedBytes = kLarge * sizeof(unsigned);

struct RandomSignedFloat {
  MIRRORED_FN float operator()(std::size_t i) const {
    return static_cast<float>(static_cast<int>(RandomBits{14}(i))) * 0x1p-31F;
  }
};

/// Many keys tie, so only a stable sort agrees with CUB's.
struct ByLowBits {
  MIRRORED_FN bool operator()(unsigned a, unsigned b) const {
    return (a & 0xFFFFFU) < (b & 0xFFFFFU);
  }
};

/// The two buffers of a baseline, and the values that it starts from.
template <std::regular T>
struct SortBuffers {
  explicit SortBuffers(const mirrored::MirroredVector<T>& values)
      : unsorted(values), first(values), second(values.size()) {}

  T* current() { return both.Current(); }

  void refill() {
    finish(cudaMemcpyAsync(current(), unsorted.begin(), unsorted.bytes(), cudaMemcpyDefault));
  }

  const Raw<T> unsorted;
  const Raw<T> first;
  const Raw<T> second;
  cub::DoubleBuffer<T> both{first.begin(), second.begin()};
};

template <std::regular T>
CubCall radixSortOf(SortBuffers<T>& keys) {
  return CubCall([&keys](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.both, kSortedCount);
  });
}

template <std::regular T, std::invocable<std::size_t> Make>
Contender ourSort(const char* name, mirrored::MirroredVector<T>& keys, Make make,
                  const Target& target = {}) {
  return {name, [&keys] { mirrored::sort(keys), keys.context().synchronize(); }, target,
          [&keys, make] { regenerate(keys, make); }};
}

void compareUnsignedSorts() {
  const RandomKey make{14};
  Keys keys = generated(kLarge, make);
  SortBuffers raw(keys);
  const CubCall withCub = radixSortOf(raw);
  const auto withThrust = [&] {
    thrust::sort(thrust::device, raw.current(), raw.current() + kLarge);
  };
  compare({"14. `sort` of 2^28 unsigned keys", kSortRounds},
          {ourSort("mirrored", keys, make),
           {"Thrust", withThrust, {}, [&] { raw.refill(); }},
           {"CUB", std::cref(withCub), atMost(1.05), [&] { raw.refill(); }}});
  require(agree(keys, raw.current()), "sorted keys");
}

void compareFloatSorts() {
  Floats keys = generated(kLarge, RandomSignedFloat{});
  SortBuffers raw(keys);
  const CubCall withCub = radixSortOf(raw);
  compare({"14. `sort` of 2^28 floats", kSortRounds},
          {ourSort("mirrored", keys, RandomSignedFloat{}),
           {"CUB", std::cref(withCub), atMost(1.05), [&] { raw.refill(); }}});
  require(agree(keys, raw.current()), "sorted floats");
}

void compareMergeSorts() {
  constexpr int kCount = 1 << 26;
  const RandomKey make{14};
  Keys keys = generated(kCount, make);
  SortBuffers raw(keys);
  const CubCall withCub([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, raw.current(), kCount, ByLowBits{});
  });
  const auto runOurs = [&] { mirrored::sort(keys, ByLowBits{}), gpu().synchronize(); };
  compare({"14. `sort` of 2^26 keys with a comparator", kSortRounds},
          {{"mirrored", runOurs, {}, [&] { regenerate(keys, make); }},
           {"CUB's stable merge sort", std::cref(withCub), {}, [&] { raw.refill(); }}});
  require(agree(keys, raw.current()), "keys sorted with a comparator");
}

/// Devices of one card take turns, so this shows what the exchange costs, and not scaling.
void compareSortOnFour(RandomKey make, const unsigned* sorted) {
  Keys spread(kLarge, mirrored::Context("cuda:0,0,0,0"));
  Keys together(kLarge, gpu());
  compare({"20. `sort` of 2^28 keys on 4 devices of one card", 5},
          {ourSort("mirrored", spread, make), ourSort("on 1 device", together, make, atMost(1.5))});
  require(agree(spread, sorted) && agree(together, sorted), "keys sorted on several devices");
}

/// Moves as many bytes as the keys have up and down twice, and sorts nothing.
class CopiesAlone {
 public:
  void inTurn() const {
    for (int pass = 0; pass < 2; ++pass) {
      check(cudaMemcpyAsync(device_.begin(), from_.data(), kSortedBytes, cudaMemcpyHostToDevice));
      check(cudaMemcpyAsync(to_.data(), device_.begin(), kSortedBytes, cudaMemcpyDeviceToHost));
    }
    check(cudaStreamSynchronize(nullptr));
  }

  void bothWays() const {
    constexpr std::size_t kChunk = std::size_t{4} << 20;
    constexpr std::size_t kChunkBytes = kChunk * sizeof(float);
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t first = 0; first < kLarge; first += kChunk) {
        check(cudaMemcpyAsync(device_.begin(), from_.data() + first, kChunkBytes,
                              cudaMemcpyHostToDevice, up_.handle));
        check(cudaMemcpyAsync(to_.data() + first, device_.begin() + kChunk, kChunkBytes,
                              cudaMemcpyDeviceToHost, down_.handle));
      }
    }
    check(cudaStreamSynchronize(up_.handle));
    check(cudaStreamSynchronize(down_.handle));
  }

 private:
  Pinned from_{kLarge};
  Pinned to_{kLarge};
  Raw<float> device_{kLarge};
  OwnStream up_;
  OwnStream down_;
};

void compareSortUnderLimit(const unsigned* unsorted, const unsigned* sorted) {
  const mirrored::Context limited("cuda:0");
  limited.setMemoryLimit(kSortedBytes / 8);
  Keys keys(kLarge, limited);
  const auto refillOnHost = [&] {
    const auto view = keys.hostWrite();
    check(cudaMemcpy(view.data(), unsorted, kSortedBytes, cudaMemcpyDeviceToHost));
    limited.resetStats();
  };
  const auto runOurs = [&] {
    mirrored::sort(keys);
    keys.copyDeviceToHost();
    limited.synchronize();
  };
  const CopiesAlone copies;
  compare({"20. `sort` of 2^28 keys on the host, under a limit of 128 MiB", 3},
          {{"mirrored", runOurs, {}, refillOnHost},
           {"its copies alone, in turn", [&] { copies.inTurn(); }},
           {"its copies alone, both ways at once", [&] { copies.bothWays(); }, atMost(1.5)}});
  const mirrored::Stats moved = limited.stats();

  const Raw<unsigned> result(kLarge);
  const auto view = keys.hostRead();
  check(cudaMemcpy(result.begin(), view.data(), kSortedBytes, cudaMemcpyHostToDevice));
  require(sumOver(kLarge, Differ<unsigned>{result.begin(), sorted}) == 0,
          "keys sorted under a limit");
  require(moved.toDevice.bytes <= 2 * kSortedBytes, "bytes that a sort uploads");
  require(moved.toHost.bytes <= 2 * kSortedBytes, "bytes that a sort downloads");
}

}  // namespace

void sortKeys() {
  compareUnsignedSorts();
  compareFloatSorts();
  compareMergeSorts();
}

void sortPairs() {
  constexpr int kKeyBits = 16;
  const RandomKey makeKey{15, 1U << kKeyBits};
  const RandomKey makeValue{16};
  Keys keys = generated(kLarge, makeKey);
  Keys values = generated(kLarge, makeValue);
  SortBuffers rawKeys(keys);
  SortBuffers rawValues(values);
  const auto sortOn = [&](int bits) {
    return CubCall([&, bits](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, rawKeys.both, rawValues.both,
                                             kSortedCount, 0, bits);
    });
  };
  const CubCall told = sortOn(kKeyBits);
  const CubCall untold = sortOn(32);
  const auto runOurs = [&] { mirrored::sortByKey(keys, values), gpu().synchronize(); };
  const auto refillOurs = [&] { regenerate(keys, makeKey), regenerate(values, makeValue); };
  const auto refillForCub = [&] { rawKeys.refill(), rawValues.refill(); };
  compare({"15. `sortByKey` of 2^28 pairs with keys under 2^16", kSortRounds},
          {{"mirrored", runOurs, {}, refillOurs},
           {"CUB, told the bits", std::cref(told), {}, refillForCub},
           {"CUB", std::cref(untold), fasterBy(1.4), refillForCub}});
  require(agree(keys, rawKeys.current()) && agree(values, rawValues.current()), "sorted pairs");
}

void sortBeyondOneDevice() {
  const RandomKey make{20};
  SortBuffers raw(generated(kLarge, make));
  radixSortOf(raw)();
  compareSortOnFour(make, raw.current());
  compareSortUnderLimit(raw.unsorted.begin(), raw.current());
}

}  // namespace bench
