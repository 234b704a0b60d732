#pragma once

#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/posts.cuh"
#include "mirrored/skeletons/cuda/warp_reduce.cuh"
#include "mirrored/skeletons/operators.hpp"

// One launch: each block reduces a span of leaves, and the last one to finish reduces their values.
// A few blocks post them to the last one instead, which ends the kernel sooner.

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

/// Leaves the tree over `count` values in the first of them, as thread 0 sees it.
template <Trivial Acc, class Op>
__device__ void reduceInPlace(const Op& op, Slot<Acc>* values, std::size_t count) {
  using Shape = Tiles<Acc, Elements<Acc>>;
  while (count > 1) {
    std::size_t span = kWarps * Shape::kNarrow;
    if (span < count) span = kWarps * Shape::kWide;
    while (span < count && span < kWarps * Shape::kMaxSpan) span *= 2;
    std::size_t next = 0;
    for (std::size_t first = 0; first < count; first += span, ++next) {
      __syncthreads();
      const Acc value =
          blockTree<Acc>(op, Identity(), {first, lesser(first + span, count)},
                         static_cast<unsigned>(span / kWarps), Elements<Acc>{&values->value});
      if (threadIdx.x == 0) values[next] = value;
    }
    count = next;
  }
}

/// Whether a value is small enough for each thread of a block to have one in the zeroed memory.
template <Trivial Acc>
inline constexpr bool kMayPost = sizeof(Acc) <= kWidestAccess;
static_assert(kThreads * kWidestAccess / sizeof(unsigned) * sizeof(Post) <= Gpu::kZeroedBytes);

/// Gives thread 0 of the last block the tree over what all blocks have posted, and clears that.
template <Trivial Acc, class Op>
__device__ __forceinline__ Acc reducePosts(const Op& op, volatile Post* posts) {
  constexpr unsigned kWords = Words<Acc>::kCount;
  const unsigned count = gridDim.x;
  __syncthreads();
  return treeOfWarps<Acc>(op, (count + kLanes - 1) / kLanes, [&] {
    const unsigned first = lesser(threadIdx.x, count - 1) * kWords;
    const Acc value = readPosts<Acc>(posts + first);
    __syncwarp();
    for (unsigned k = 0; k < kWords; ++k) posts[threadIdx.x * kWords + k] = 0;
    return warpTree(op, value, lesser(kLanes, count - warpIndex() * kLanes));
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
  std::byte* zeroed;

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
  const Sealed<Acc, Op> op{userOp};
  const Crew own = crews.ofThisBlock();
  awaitEarlierWork();
  const Acc value = blockTree<Acc>(op, Sealed<Acc, F>{f}, crews.leavesOfThisBlock(own),
                                   static_cast<unsigned>(crews.span() / kWarps), sources...);
  if constexpr (kMayPost<Acc>) {
    if (own.blocks == gridDim.x && own.blocks > 1 && own.blocks <= kThreads) {
      auto* const posts = reinterpret_cast<Post*>(target.zeroed);
      if (threadIdx.x == 0) writePosts(posts + blockIdx.x * Words<Acc>::kCount, value);
      if (blockIdx.x + 1 != gridDim.x) return;
      const Acc all = reducePosts<Acc>(op, posts);
      if (threadIdx.x == 0) target.deliver(op, own, all);
      return;
    }
  }
  if (threadIdx.x == 0) {
    if (own.blocks == 1) target.deliver(op, own, value);
    target.ofBlocks[blockIdx.x] = value;
  }
  if (!isLastBlock(reinterpret_cast<unsigned*>(target.zeroed))) return;
  for (Crew crew = crews.first(); crew.blocks != 0; crew = crews.after(crew)) {
    if (crew.blocks == 1) continue;
    reduceInPlace(op, target.ofBlocks + crew.firstBlock, crew.blocks);
    if (threadIdx.x == 0) target.deliver(op, crew, target.ofBlocks[crew.firstBlock].value);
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
      launch.gpu->zeroed()};
  queueKernel(*launch.gpu, blocks, reduceKernel<Acc, Out, Op, F, Sources...>, crews, target, op, f,
              sources...);
}

}  // namespace mirrored::detail::cuda
