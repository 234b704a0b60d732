#pragma once

#include "mirrored/algorithms/binning.hpp"
#include "mirrored/algorithms/cuda/walks.cuh"
#include "mirrored/skeletons/inputs/integers.hpp"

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

/// What an awaited tally keeps in the GPU's zeroed memory.
struct TallyNotes {
  std::uint64_t worstIndex;
  unsigned finishedBlocks;
  alignas(256) std::byte table[kMostAwaitedTableBytes];
};
static_assert(sizeof(TallyNotes) <= Gpu::kZeroedBytes);

/// The last block to finish writes the output and the receipt, and clears the notes.
template <std::unsigned_integral Word, std::copy_constructible Ending>
__device__ __forceinline__ void conclude(const Ending& ending, TallyNotes& notes, unsigned length) {
  __syncthreads();
  if (!isLastBlock(&notes.finishedBlocks)) return;
  auto* const table = reinterpret_cast<Word*>(notes.table);
  const std::uint64_t worst = peek(notes.worstIndex);
  if (threadIdx.x == 0) writePosts(ending.receipt->complaint, worst);
#pragma unroll 1
  for (unsigned k = threadIdx.x; k < length; k += kTallyThreads) {
    if (worst == 0) ending.write(table, k);
    table[k] = 0;
  }
  __syncthreads();
  if (threadIdx.x == 0) notes.worstIndex = 0;
}

template <Trivial Walk, AnyAddends All, std::copy_constructible Ending>
__global__ void __launch_bounds__(kTallyThreads)
    ownTableKernel(Walk order, All addends, typename All::Word* table, unsigned length,
                   Ending ending) {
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
  if constexpr (Ending::kIsPossible) {
    if (ending.receipt != nullptr)
      conclude<Word>(ending, *reinterpret_cast<TallyNotes*>(addends.inputs.worstIndex), length);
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

/// How many blocks of a tally's kernel run at once, with a table of `bytes` each; 0 if that is more
/// than a block has. It remembers its last answer, and is static for the reason that `functionIn`
/// is.
template <std::copy_constructible... Parameters>
static std::size_t residentBlocks(const Gpu& gpu, void (*kernel)(Parameters...),
                                  std::size_t bytes) {
  static thread_local struct {
    std::uint64_t context;
    std::size_t bytes;
    std::size_t blocks;
  } last{};
  if (last.context == gpu.contextId() && last.bytes == bytes) return last.blocks;
  const std::size_t room = attributeOfDevice(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  int together = 0;
  if (bytes <= room) {
    checkCuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(room)),
              "cudaFuncSetAttribute");
    checkCuda(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&together, kernel, kTallyThreads, bytes),
        "a kernel's occupancy");
  }
  last = {gpu.contextId(), bytes,
          static_cast<std::size_t>(together) * attributeOfDevice(cudaDevAttrMultiProcessorCount)};
  return last.blocks;
}

/// Queues a tally in which each block has a table of its own, unless that does not fit or `order`
/// does not suit.
template <Trivial Walk, AnyAddends All, std::copy_constructible Ending>
bool tryTallyInBlocks(const Gpu& gpu, Walk order, std::size_t count, const All& addends,
                      std::span<typename All::Word> table, const Ending& ending) {
  const auto kernel = ownTableKernel<Walk, All, Ending>;
  Grid grid(lesser(residentBlocks(gpu, kernel, table.size_bytes()),
                   ceilDiv(count, greater(table.size(), Walk::kLeastForABlock))),
            kTallyThreads);
  if (grid.blocks == 0 || !order.divide(count, grid.blocks)) return false;
  grid.sharedBytes = table.size_bytes();
  queueKernel(gpu, grid, kernel, order, addends, table.data(), static_cast<unsigned>(table.size()),
              ending);
  return true;
}

/// Queues the addition of `count` values to a table. An awaited tally has a table of that size in
/// the zeroed memory instead.
template <AnyAddends All, std::copy_constructible Ending>
void tally(const Launch& launch, std::size_t count, All addends,
           std::span<typename All::Word> table, const Ending& ending) {
  const Gpu& gpu = *launch.gpu;
  if (launch.result != nullptr) {
    auto* const notes = reinterpret_cast<TallyNotes*>(gpu.zeroed());
    addends.inputs.worstIndex = &notes->worstIndex;
    table = {reinterpret_cast<typename All::Word*>(notes->table), table.size()};
  }
  [[maybe_unused]] const auto counters = countersIn(addends.inputs.index);
  // The values may be a grid of another shape, and so must have no coordinates of their own.
  if constexpr (!decltype(addends.inputs)::kInRows && std::tuple_size_v<decltype(counters)> != 0 &&
                std::tuple_size_v<decltype(countersIn(addends.inputs.values))> == 0) {
    if (launch.samples &&
        tryTallyInBlocks(gpu, InBricks(std::get<0>(counters)), count, addends, table, ending))
      return;
  }
  if (tryTallyInBlocks(gpu, InBatches(), count, addends, table, ending)) return;
  queueKernel(gpu, ceilDiv(count, kCachedTallyLength), cachedTableKernel<All>, count, addends,
              table.data());
}

}  // namespace mirrored::detail::cuda
