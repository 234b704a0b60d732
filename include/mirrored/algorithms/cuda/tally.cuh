#pragma once

#include "mirrored/algorithms/cuda/walks.cuh"
#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/inputs/mapped.hpp"

// A block that has room for the whole table adds into a copy of its own. Otherwise it adds into the
// device's table, except for the places that it meets first, among which are the hot ones.

namespace mirrored::detail::cuda {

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

template <Trivial Walk, AnyAddends All>
__global__ void __launch_bounds__(kTallyThreads)
    ownTableKernel(Walk order, All addends, typename All::Word* table, unsigned length) {
  awaitEarlierWork();
  using Word = typename All::Word;
  extern __shared__ std::uint64_t dynamicWords[];
  auto* const own = reinterpret_cast<Word*>(dynamicWords);
  for (unsigned k = threadIdx.x; k < length; k += kTallyThreads) own[k] = 0;
  __syncthreads();
  // Shared memory counts a warp's ones for one address in a single step.
  constexpr bool kCounts =
      kAreOnes<decltype(addends.inputs.values)> && sizeof(Word) == sizeof(unsigned);
  order.template walk<!kCounts>(addends, [&](const Addend<Word>& next) {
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

/// Queues a tally in which each block has a table of its own. `room` is the most shared memory.
template <Trivial Walk, AnyAddends All>
void tallyInBlocks(const Gpu& gpu, const Walk& order, std::size_t count, const All& addends,
                   std::span<typename All::Word> table, std::size_t room) {
  const auto kernel = ownTableKernel<Walk, All>;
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
  queueKernel(gpu, grid, kernel, order, addends, table.data(), static_cast<unsigned>(table.size()));
}

/// Queues the addition of `count` values to a table.
template <AnyAddends All>
void tally(const Launch& launch, std::size_t count, const All& addends,
           std::span<typename All::Word> table) {
  const Gpu& gpu = *launch.gpu;
  const std::size_t room = attributeOfDevice(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (table.size_bytes() > room) {
    return queueKernel(gpu, ceilDiv(count, kCachedTallyLength), cachedTableKernel<All>, count,
                       addends, table.data());
  }
  [[maybe_unused]] const auto counters = countersIn(addends.inputs.index);
  // The values may be a grid of another shape, and so must have no coordinates of their own.
  if constexpr (!decltype(addends.inputs)::kInRows && std::tuple_size_v<decltype(counters)> != 0 &&
                std::tuple_size_v<decltype(countersIn(addends.inputs.values))> == 0) {
    const InBricks bricks(std::get<0>(counters));
    if (launch.samples && bricks.suits(count))
      return tallyInBlocks(gpu, bricks, count, addends, table, room);
  }
  tallyInBlocks(gpu, InBatches{count}, count, addends, table, room);
}

}  // namespace mirrored::detail::cuda
