// histogram, reduceByIndex and scatter, beside bare kernels. The index is written anew before each
// run, so that nothing that the library has learnt about it can be used again.

#include <cub/device/device_histogram.cuh>

#include "keys.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kIndexedRounds = 11;
// For atomics that contend for one bin.
constexpr int kContendedRounds = 3;
constexpr unsigned kTerms = 1U << 26;
constexpr unsigned kFewBins = 4096;
constexpr unsigned kCountingThreads = 1024;
constexpr unsigned kRowWidth = 64;

struct RandomBin {
  unsigned bins;
  bool halfInOne = false;

  MIRRORED_FN unsigned operator()(std::size_t i) const {
    return halfInOne && RandomKey{20, 2}(i) == 0 ? bins / 3 : RandomKey{19, bins}(i);
  }
};

/// Is never negative. The division fills the mantissa.
template <std::floating_point T>
struct RandomTerm {
  float ordersOfMagnitude = 0;

  MIRRORED_FN T operator()(std::size_t i) const {
    const float scale = std::pow(10.F, ordersOfMagnitude * (0.5F - RandomFloat{22}(i)));
    return static_cast<T>(RandomFloat{21}(i)) / 3 * scale;
  }
};

/// A permutation of the numbers below `kTerms`: each step can be undone.
struct Shuffled {
  MIRRORED_FN unsigned operator()(std::size_t i) const {
    auto bits = static_cast<unsigned>(i);
    for (int round = 0; round < 3; ++round) {
      bits = bits * 0x9E3779B1U % kTerms;
      bits ^= bits >> 13U;
    }
    return bits;
  }
};

__global__ void __launch_bounds__(kCountingThreads, 2)
    countKernel(const uint4* __restrict__ index, unsigned* __restrict__ counts) {
  __shared__ unsigned local[kFewBins];
  for (unsigned bin = threadIdx.x; bin < kFewBins; bin += kCountingThreads) local[bin] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * kCountingThreads + threadIdx.x; i < kLarge / 4;
       i += gridDim.x * kCountingThreads) {
    const uint4 four = index[i];
    atomicAdd(&local[four.x], 1U);
    atomicAdd(&local[four.y], 1U);
    atomicAdd(&local[four.z], 1U);
    atomicAdd(&local[four.w], 1U);
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < kFewBins; bin += kCountingThreads) {
    atomicAdd(&counts[bin], local[bin]);
  }
}

template <unsigned Width, std::floating_point Sum, std::floating_point T>
__global__ void addTermsKernel(Sum* __restrict__ sums, const unsigned* __restrict__ index,
                               const T* __restrict__ terms) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  atomicAdd(&sums[index[i / Width] * Width + i % Width], static_cast<Sum>(terms[i]));
}

__global__ void addRowsKernel(float4* __restrict__ sums, const unsigned* __restrict__ index,
                              const float4* __restrict__ terms) {
  constexpr unsigned kQuads = kRowWidth / 4;
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  float4* const sum = &sums[index[i / kQuads] * kQuads + i % kQuads];
  const float4 term = terms[i];
#if __CUDA_ARCH__ >= 900
  atomicAdd(sum, term);
#else
  atomicAdd(&sum->x, term.x);
  atomicAdd(&sum->y, term.y);
  atomicAdd(&sum->z, term.z);
  atomicAdd(&sum->w, term.w);
#endif
}

/// Floats that are not negative are ordered as their bits are.
__global__ void largestTermKernel(float* largest, const unsigned* index, const float* terms) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  atomicMax(reinterpret_cast<int*>(&largest[index[i]]), __float_as_int(terms[i]));
}

__global__ void bareScatter(float* __restrict__ out, const unsigned* __restrict__ index,
                            const float* __restrict__ values) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  out[index[i]] = values[i];
}

template <std::regular T>
void queueClearing(const Raw<T>& bins) {
  check(cudaMemsetAsync(bins.begin(), 0, bins.bytes()));
}

template <unsigned Width = 1, std::floating_point Sum, std::floating_point T>
void addByAtomics(const Raw<Sum>& sums, const Raw<unsigned>& index, const Raw<T>& terms) {
  queueClearing(sums);
  addTermsKernel<Width>
      <<<kTerms / kThreads, kThreads>>>(sums.begin(), index.begin(), terms.begin());
  finish(cudaGetLastError());
}

/// The same terms and bins for us and for atomics.
template <std::floating_point T>
struct BinnedTerms {
  using Values = mirrored::MirroredVector<T>;

  explicit BinnedTerms(RandomBin bin, RandomTerm<T> term = {}) : makeBin(bin), makeTerm(term) {}

  template <std::invocable<T, T> Op>
  void timeBesideAtomics(const Work& work, Op op, const char* atomics, const Target& target) {
    const Raw<T> rawOut(makeBin.bins);
    const auto runOurs = [&] {
      mirrored::reduceByIndex(out, T{0}, op, index, terms);
      gpu().synchronize();
    };
    const auto renew = [&] { regenerate(index, makeBin); };
    compare(work, {{"mirrored", runOurs, {}, renew},
                   {atomics, [&] { addByAtomics(rawOut, rawIndex, rawTerms); }, target, renew}});
  }

  void compareSums(const Work& work, const Target& target = {}) {
    timeBesideAtomics(work, mirrored::Plus{}, "atomics", target);
    const Raw<double> reference(makeBin.bins);
    addByAtomics(reference, rawIndex, rawTerms);
    require(nearlyAgree(out, reference.begin()), "sums by index");

    const mirrored::Context four("cuda:0,0,0,0");
    Values onFour(makeBin.bins, four);
    const Keys spreadIndex = generated(kTerms, makeBin, four);
    const Values spreadTerms = generated(kTerms, makeTerm, four);
    mirrored::reduceByIndex(onFour, T{0}, mirrored::Plus{}, spreadIndex, spreadTerms);
    four.synchronize();
    const auto onOne = out.deviceRead();
    require(agree(onFour, onOne.data()), "the bits of sums by index on several devices");
  }

  const RandomBin makeBin;
  const RandomTerm<T> makeTerm;
  Keys index = generated(kTerms, makeBin);
  const Values terms = generated(kTerms, makeTerm);
  Values out = Values(makeBin.bins, gpu());
  const Raw<unsigned> rawIndex{index};
  const Raw<T> rawTerms{terms};
};

void compareLargestTerms() {
  BinnedTerms<float> binned(RandomBin{kFewBins});
  binned.timeBesideAtomics({"19. `Max` of 2^26 floats into 4,096 bins", kIndexedRounds},
                           mirrored::Max{}, "a sum by atomics", {});
  const Raw<float> largest(kFewBins);
  queueClearing(largest);
  largestTermKernel<<<kTerms / kThreads, kThreads>>>(largest.begin(), binned.rawIndex.begin(),
                                                     binned.rawTerms.begin());
  finish(cudaGetLastError());
  require(agree(binned.out, largest.begin()), "largest values by index");
}

void compareSumsOfRows() {
  constexpr std::size_t kRows = kTerms / kRowWidth;
  constexpr std::size_t kSumRows = kRows / 4;
  const RandomBin makeBin{kSumRows};
  Keys index = generated(kRows, makeBin);
  mirrored::MirroredGrid<float> terms({kRows, kRowWidth}, gpu());
  regenerate(terms, RandomFloat{23});
  mirrored::MirroredGrid<float> sums({kSumRows, kRowWidth}, gpu());
  const auto runOurs = [&] {
    mirrored::reduceByIndex(sums, 0.F, mirrored::Plus{}, index, terms);
    gpu().synchronize();
  };
  const Raw rawIndex(index);
  const Raw rawTerms(randomFloats(kTerms, 23));
  const Raw<float> rawSums(sums.size());
  const auto byAtomics = [&] {
    queueClearing(rawSums);
    addRowsKernel<<<kTerms / 4 / kThreads, kThreads>>>(
        reinterpret_cast<float4*>(rawSums.begin()), rawIndex.begin(),
        reinterpret_cast<const float4*>(rawTerms.begin()));
    finish(cudaGetLastError());
  };
  const auto renew = [&] { regenerate(index, makeBin); };
  compare({"19. 2^20 rows of 64 floats into 2^18 rows", kIndexedRounds},
          {{"mirrored", runOurs, {}, renew}, {"atomics", byAtomics, {}, renew}});
  const Raw<double> reference(sums.size());
  addByAtomics<kRowWidth>(reference, rawIndex, rawTerms);
  require(nearlyAgree(sums, reference.begin()), "sums of rows");
  require(nearlyAgree(sums, rawSums.begin()), "sums of rows by atomics");
}

void compareScatters() {
  Keys index = generated(kTerms, Shuffled{});
  const Floats values = randomFloats(kTerms, 24);
  Floats out(kTerms, gpu());
  const Raw rawIndex(index);
  const Raw rawValues(values);
  const Raw<float> rawOut(kTerms);
  const auto runOurs = [&] { mirrored::scatter(out, index, values), gpu().synchronize(); };
  const auto runBare = [&] {
    bareScatter<<<kTerms / kThreads, kThreads>>>(rawOut.begin(), rawIndex.begin(),
                                                 rawValues.begin());
    finish(cudaGetLastError());
  };
  const auto renew = [&] { regenerate(index, Shuffled{}); };
  compare({"19. `scatter` of a permutation of 2^26 floats", kIndexedRounds},
          {{"mirrored", runOurs, {}, renew}, {"bare", runBare, {}, renew}});
  require(agree(out, rawOut.begin()), "scattered values");
}

}  // namespace

void countsByIndex() {
  const RandomBin makeBin{kFewBins};
  Keys index = generated(kLarge, makeBin);
  Keys counts(kFewBins, gpu());
  const Raw rawIndex(index);
  const Raw<unsigned> bareCounts(kFewBins);
  const Raw<unsigned> cubsCounts(kFewBins);
  int processors = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  const auto runOurs = [&] { mirrored::histogram(counts, index), gpu().synchronize(); };
  const auto runBare = [&] {
    queueClearing(bareCounts);
    countKernel<<<2 * processors, kCountingThreads>>>(
        reinterpret_cast<const uint4*>(rawIndex.begin()), bareCounts.begin());
    finish(cudaGetLastError());
  };
  const CubCall withCub([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, rawIndex.begin(), cubsCounts.begin(),
                                               kFewBins + 1, 0U, kFewBins,
                                               static_cast<int>(kLarge));
  });
  const auto renew = [&] { regenerate(index, makeBin); };
  compare({"18. `histogram` of 2^28 into 4,096 bins", 21},
          {{"mirrored", runOurs, {}, renew},
           {"CUB", std::cref(withCub), {}, renew},
           {"bare, in shared memory", runBare, atMost(1.2), renew}});
  require(agree(counts, bareCounts.begin()) && agree(counts, cubsCounts.begin()), "histogram");
}

void reductionsByIndex() {
  using Binned = BinnedTerms<float>;
  constexpr unsigned kManyBins = 1U << 20;
  // index_add.py looks for these names.
  const std::string into = "19. `reduceByIndex` of 2^26 floats into ";
  Binned(RandomBin{1}).compareSums({into + "1 bin", kContendedRounds}, atMost(1));
  Binned(RandomBin{kFewBins}).compareSums({into + "4,096 bins", kIndexedRounds}, atMost(1));
  Binned(RandomBin{kManyBins}).compareSums({into + "2^20 bins", kIndexedRounds}, atMost(2.5));
  Binned(RandomBin{kTerms}).compareSums({into + "2^26 bins", kIndexedRounds}, atMost(1));

  Binned(RandomBin{1U << 23}).compareSums({into + "2^23 bins", kIndexedRounds});
  Binned(RandomBin{.bins = kManyBins, .halfInOne = true})
      .compareSums({"19. 2^20 bins, of which one takes half", kContendedRounds});
  Binned(RandomBin{kManyBins}, {.ordersOfMagnitude = 30})
      .compareSums({"19. 2^20 bins, values over 30 orders of magnitude", kIndexedRounds});
  BinnedTerms<double>(RandomBin{kManyBins})
      .compareSums({"19. 2^26 doubles into 2^20 bins", kIndexedRounds});
  compareLargestTerms();
  compareSumsOfRows();
  compareScatters();
}

}  // namespace bench
