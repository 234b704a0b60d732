#pragma once

#include "mirrored/algorithms/tally.hpp"
#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/packs.cuh"

// A block that has room for the whole table adds into a copy of its own. Otherwise it adds into the
// device's table, except for the places that it meets first, among which are the hot ones.

namespace mirrored::detail::cuda {

template <class All>
concept AnyAddends = std::unsigned_integral<typename All::Word>;

inline constexpr unsigned kTallyThreads = 1024;
inline constexpr unsigned kTallyBatch = 8;
inline constexpr unsigned kCacheBits = 10;
/// The values of a block that has a cache. Its places are chosen anew for the next.
inline constexpr std::size_t kCachedTallyLength = std::size_t{4} * kTallyBatch * kThreads;

/// Shared memory has no addition of 64 bits but a loop, so that is done in halves.
template <bool TakesMax, std::unsigned_integral Word>
__device__ __forceinline__ void combineInBlock(Word& shared, Word word) {
  if constexpr (TakesMax || sizeof(Word) == sizeof(unsigned)) {
    combineAtomically<TakesMax>(shared, word);
  } else {
    auto* const halves = reinterpret_cast<unsigned*>(&shared);
    const auto high =
        static_cast<unsigned>((word + atomicAdd(halves, static_cast<unsigned>(word))) >> 32U);
    if (high != 0) atomicAdd(halves + 1, high);
  }
}

/// Hands `add` the addends of some `values`, of which a block takes a batch at every `stride`.
template <unsigned Threads, bool Holds, AnyAddends All, class Add>
__device__ __forceinline__ void addInBatches(const All& addends, Range values, std::size_t stride,
                                             const Add& add) {
  typename All::Pending pending;
  constexpr std::size_t kPack = 4;
  constexpr std::size_t kRows = kTallyBatch / kPack;
  constexpr std::size_t kRowLength = Threads * kPack;
  const auto& inputs = addends.inputs;
  std::size_t batch = values.begin;
  for (; batch + kRows * kRowLength <= values.end; batch += stride) {
    const std::size_t first = batch + threadIdx.x * kPack;
    const auto placeOf = [&](std::size_t k) { return first + k / kPack * kRowLength + k % kPack; };
    const auto rows = loadRows<kPack, kRows>(inputs.values, first, kRowLength);
    const auto entries = [&] {
      if constexpr (decltype(addends.inputs)::kInRows) {
        return generate<kTallyBatch>([&](std::size_t k) {
          return inputs.entryOf(inputs.index[inputs.itemOf(placeOf(k))],
                                rows[k / kPack][k % kPack]);
        });
      } else {
        const auto bins = loadRows<kPack, kRows>(inputs.index, first, kRowLength);
        return generate<kTallyBatch>([&](std::size_t k) {
          return inputs.entryOf(bins[k / kPack][k % kPack], rows[k / kPack][k % kPack]);
        });
      }
    }();
#pragma unroll
    for (std::size_t k = 0; k < kTallyBatch; ++k)
      addends.template take<Holds>(placeOf(k), entries[k], pending, add);
  }
#pragma unroll 1
  for (std::size_t i = batch + threadIdx.x; i < values.end; i += Threads)
    addends.template take<Holds>(i, inputs[i], pending, add);
  pending.flush(add);
}

template <AnyAddends All>
__global__ void __launch_bounds__(kTallyThreads)
    ownTableKernel(std::size_t count, All addends, typename All::Word* table, unsigned length) {
  awaitEarlierWork();
  using Word = typename All::Word;
  extern __shared__ std::uint64_t dynamicWords[];
  auto* const own = reinterpret_cast<Word*>(dynamicWords);
  for (unsigned k = threadIdx.x; k < length; k += kTallyThreads) own[k] = 0;
  __syncthreads();
  constexpr std::size_t kStep = std::size_t{kTallyBatch} * kTallyThreads;
  // Shared memory counts a warp's ones for one address in a single step.
  constexpr bool kCounts =
      kAreOnes<decltype(addends.inputs.values)> && sizeof(Word) == sizeof(unsigned);
  addInBatches<kTallyThreads, !kCounts>(
      addends, {blockIdx.x * kStep, count}, gridDim.x * kStep, [&](const Addend<Word>& next) {
        combineInBlock<All::kTakesMax>(own[next.place], next.word);
      });
  __syncthreads();
  for (unsigned k = threadIdx.x; k < length; k += kTallyThreads) {
    if (own[k] != 0) combineAtomically<All::kTakesMax>(table[k], own[k]);
  }
}

template <AnyAddends All>
__global__ void __launch_bounds__(kThreads)
    cachedTableKernel(std::size_t count, All addends, typename All::Word* table) {
  awaitEarlierWork();
  using Word = typename All::Word;
  constexpr unsigned kLines = 1U << kCacheBits;
  constexpr unsigned kFree = ~0U;
  __shared__ unsigned places[kLines];
  __shared__ Word words[kLines];
  for (unsigned k = threadIdx.x; k < kLines; k += kThreads) places[k] = kFree, words[k] = 0;
  __syncthreads();
  const std::size_t first = blockIdx.x * kCachedTallyLength;
  addInBatches<kThreads, true>(
      addends, {first, lesser(first + kCachedTallyLength, count)},
      std::size_t{kTallyBatch} * kThreads, [&](const Addend<Word>& next) {
        const unsigned line = next.place * 0x9E3779B1U >> (32 - kCacheBits);
        const unsigned holder = atomicCAS(places + line, kFree, next.place);
        if (holder == kFree || holder == next.place) {
          combineInBlock<All::kTakesMax>(words[line], next.word);
        } else {
          combineAtomically<All::kTakesMax>(table[next.place], next.word);
        }
      });
  __syncthreads();
  for (unsigned k = threadIdx.x; k < kLines; k += kThreads) {
    if (words[k] != 0) combineAtomically<All::kTakesMax>(table[places[k]], words[k]);
  }
}

inline std::size_t attributeOfDevice(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  checkCuda(cudaGetDevice(&device), "cudaGetDevice");
  checkCuda(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return static_cast<std::size_t>(value);
}

/// Queues the addition of `count` values to a table.
template <AnyAddends All>
void tally(const Gpu& gpu, std::size_t count, const All& addends,
           std::span<typename All::Word> table) {
  const std::size_t room = attributeOfDevice(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (table.size_bytes() > room) {
    return queueKernel(gpu, ceilDiv(count, kCachedTallyLength), cachedTableKernel<All>, count,
                       addends, table.data());
  }
  const auto kernel = ownTableKernel<All>;
  int together = 0;
  checkCuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(room)),
            "cudaFuncSetAttribute");
  checkCuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&together, kernel, kTallyThreads,
                                                          table.size_bytes()),
            "a kernel's occupancy");
  const std::size_t resident =
      static_cast<std::size_t>(together) * attributeOfDevice(cudaDevAttrMultiProcessorCount);
  Grid grid(lesser(resident,
                   ceilDiv(count, greater<std::size_t>(table.size(), kTallyBatch * kTallyThreads))),
            kTallyThreads);
  grid.sharedBytes = table.size_bytes();
  queueKernel(gpu, grid, kernel, count, addends, table.data(), static_cast<unsigned>(table.size()));
}

}  // namespace mirrored::detail::cuda
