#pragma once

#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/warp_reduce.cuh"
#include "mirrored/skeletons/operators.hpp"

// One launch: each block reduces a span of leaves, and the last one to finish reduces their values.

namespace mirrored::detail::cuda {

/// Gives thread 0 the tree over the values that `ofWarp()` gives lane 0 of the first `warps` warps.
template <Trivial Acc, class Op, class OfWarp>
__device__ __forceinline__ Acc treeOfWarps(const Op& op, unsigned warps, const OfWarp& ofWarp) {
  Slot<Acc>* const values = sharedSlots<Acc, kWarps>();
  if (warpIndex() < warps) {
    const Acc value = ofWarp();
    if (laneIndex() == 0) values[warpIndex()] = value;
  }
  __syncthreads();
  return warpTree(op, values[lesser(laneIndex(), warps - 1)].value, warps);
}

/// Gives thread 0 the tree over `leaves`, of which each warp takes `warpSpan`.
template <Trivial Acc, class Op, class F, Source... Sources>
__device__ __forceinline__ Acc blockTree(const Op& op, const F& f, Range leaves, unsigned warpSpan,
                                         const Sources&... sources) {
  const auto count = static_cast<unsigned>(leaves.size());
  const unsigned offset = warpIndex() * warpSpan;
  return treeOfWarps<Acc>(op, (count + warpSpan - 1) / warpSpan, [&] {
    return Tiles<Acc, Sources...>::reduce(op, f, leaves.begin + offset,
                                          lesser(warpSpan, count - offset), sources...);
  });
}

/// Gives thread 0 the tree over `count` values, which it may overwrite. The last few get a thread
/// each, which is the shortest way to the result that the next kernel is waiting for.
template <Trivial Acc, class Op>
__device__ Acc reduceInPlace(const Op& op, Slot<Acc>* values, std::size_t count) {
  using Shape = Tiles<Acc, Elements<Acc>>;
  while (count > kThreads) {
    std::size_t span = kWarps * Shape::kNarrow;
    if (span < count) span = kWarps * Shape::kWide;
    while (span < count && span < kWarps * Shape::kMaxSpan) span *= 2;
    std::size_t next = 0;
    for (std::size_t first = 0; first < count; first += span, ++next) {
      __syncthreads();
      const Acc value =
          blockTree<Acc>(op, Identity(), {first, lesser(first + span, count)},
                         static_cast<unsigned>(span / kWarps), Elements<Acc>{&values->value});
      if (next == 0 && span >= count) return value;
      if (threadIdx.x == 0) values[next] = value;
    }
    count = next;
  }
  __syncthreads();
  const auto few = static_cast<unsigned>(count);
  return treeOfWarps<Acc>(op, (few + kLanes - 1) / kLanes, [&] {
    return warpTree(op, values[lesser(threadIdx.x, few - 1)].value,
                    lesser(kLanes, few - warpIndex() * kLanes));
  });
}

/// Whether all other blocks have got here, in which case their writes are visible.
__device__ inline bool isLastBlock(unsigned* counter) {
  if (gridDim.x == 1) return true;
  bool last = false;
  if (threadIdx.x == 0) {
    unsigned before = 0;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
    __threadfence();
    before = atomicInc(counter, gridDim.x - 1);
    __threadfence();
#else
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(counter), "r"(gridDim.x - 1)
                 : "memory");
#endif
    last = before == gridDim.x - 1;
  }
  return __syncthreads_or(static_cast<int>(last)) != 0;
}

template <Trivial Acc, Trivial Out>
struct ReduceTarget {
  Finish<Acc, Out> finish;
  Slot<Acc>* subtrees;  ///< Null if the part is everything.
  Slot<Acc>* ofBlocks;
  unsigned* counter;

  template <class Op>
  __device__ void deliver(const Op& op, const Crew& crew, const Acc& value) const {
    if (subtrees == nullptr) {
      finish(op, 0, value);
    } else {
      subtrees[crew.ordinal] = value;
    }
  }
};

template <Trivial Acc, Trivial Out, class Op, class F, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    reduceKernel(Crews crews, ReduceTarget<Acc, Out> target, Op userOp, F f, Sources... sources) {
  awaitEarlierWork();
  const Sealed<Acc, Op> op{userOp};
  const Crew own = crews.ofThisBlock();
  const Acc value = blockTree<Acc>(op, Sealed<Acc, F>{f}, crews.leavesOfThisBlock(own),
                                   static_cast<unsigned>(crews.span() / kWarps), sources...);
  if (threadIdx.x == 0) {
    if (own.blocks == 1) target.deliver(op, own, value);
    target.ofBlocks[blockIdx.x] = value;
  }
  if (!isLastBlock(target.counter)) return;
  for (Crew crew = crews.first(); crew.blocks != 0; crew = crews.after(crew)) {
    if (crew.blocks == 1) continue;
    const Acc all = reduceInPlace(op, target.ofBlocks + crew.firstBlock, crew.blocks);
    if (threadIdx.x == 0) target.deliver(op, crew, all);
  }
}

/// Short inputs get many warps, in case the function is slow. Middling ones get blocks that all run
/// at once, and long ones few enough that the last has little to do.
template <class Shape>
  requires(Shape::kNarrow <= Shape::kWide)
std::size_t blockSpan(std::size_t count) {
  constexpr std::size_t kMaxNarrowCount = std::size_t{1} << 18;
  constexpr std::size_t kBlocksAtOnce = 512;
  constexpr std::size_t kBlocksWanted = 8192;
  constexpr std::size_t kLeast = kWarps * Shape::kWide;
  if (count <= kMaxNarrowCount) return kWarps * Shape::kNarrow;
  const std::size_t middling = std::clamp(std::bit_ceil(count) / kBlocksAtOnce, kLeast, 4 * kLeast);
  return std::clamp(std::bit_ceil(count) / kBlocksWanted, middling, kWarps * Shape::kMaxSpan);
}

template <Trivial Acc, Trivial Out, class Op, class F, Source... Sources>
void reduce(const Launch& launch, const Finish<Acc, Out>& finish, const Op& op, const F& f,
            const Sources&... sources) {
  const Crews crews(launch, blockSpan<Tiles<Acc, Sources...>>(launch.items.size()));
  const std::size_t blocks = crews.blockCount();
  const ReduceTarget<Acc, Out> target{
      finish, reinterpret_cast<Slot<Acc>*>(launch.subtrees),
      reinterpret_cast<Slot<Acc>*>(launch.gpu->scratch(blocks * sizeof(Acc))),
      launch.gpu->counter()};
  queueKernel(*launch.gpu, blocks, reduceKernel<Acc, Out, Op, F, Sources...>, crews, target, op, f,
              sources...);
}

}  // namespace mirrored::detail::cuda
