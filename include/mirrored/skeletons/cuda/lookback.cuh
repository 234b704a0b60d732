#pragma once

#include "mirrored/skeletons/cuda/blocks.cuh"
#include "mirrored/skeletons/cuda/posts.cuh"
#include "mirrored/skeletons/cuda/warp.cuh"

namespace mirrored::detail::cuda {

/// Lets the blocks of a one-pass scan learn what precedes them, in an order that does not depend on
/// timing. Each block posts its tile's value. The last of each 32 also posts their tree, one level
/// up, and so on. A block reads at most 31 posts on each level, all from blocks that started
/// before it, and no post waits for another on its own level.
template <Trivial Acc>
class Lookback {
 public:
  static constexpr unsigned kDigitBits = 5;
  /// A warp for each level, and one to post.
  static constexpr unsigned kLevels = kWarps - 1;
  static constexpr unsigned kMaxNodes = 31;

  /// Takes the GPU's scratch memory and queues its clearing.
  Lookback(Gpu& gpu, std::size_t blocks) {
    const std::size_t bytes = kPostsPerBlock * blocks * Words<Acc>::kCount * sizeof(Post);
    posts_ = reinterpret_cast<Post*>(gpu.scratch(bytes));
    if (blocks > 1) gpu.zero(posts_, bytes);
  }

  /// One warp posts the value of this block's tile, which all its lanes have.
  template <class Op>
  __device__ void post(const Op& op, const Crew& crew, Slot<Acc> value) const {
    std::size_t index = blockIdx.x - crew.firstBlock;
    if (index + 1 == crew.blocks) return;
    for (unsigned level = 0;; ++level, index /= kLanes) {
      if (laneIndex() == 0) writePosts(place(crew, level, index), value.value);
      if (index % kLanes != kLanes - 1) return;
      if (laneIndex() != kLanes - 1)
        value = readPosts<Acc>(place(crew, level, index - (kLanes - 1) + laneIndex()));
      value = fromLane(warpTree(op, value.value), 0);
    }
  }

  /// One warp sets `nodes[b]`, for each set bit b of the tile's index on `level`, to the subtree of
  /// 2^b tiles that this bit stands for.
  template <class Op>
  __device__ void gather(const Op& op, const Crew& crew, unsigned level, Slot<Acc>* nodes) const {
    const std::size_t index = (blockIdx.x - crew.firstBlock) >> (level * kDigitBits);
    const auto digit = static_cast<unsigned>(index % kLanes);
    if (digit == 0) return;
    const unsigned lane = laneIndex();
    Slot<Acc> node = readPosts<Acc>(place(crew, level, index - digit + lesser(lane, digit - 1)));
#pragma unroll
    for (unsigned bit = 0; bit < kDigitBits; ++bit) {
      const unsigned span = 1U << bit;
      if ((digit & span) != 0 && lane == (digit & ~(2 * span - 1)))
        nodes[level * kDigitBits + bit] = node;
      const Acc right = fromRight(node.value, span);
      if (lane + 2 * span <= digit) node = op(node.value, right);
    }
  }

  /// Extends `start` by the gathered nodes, which gives what precedes this block's tile.
  template <class Op>
  __device__ static Prefix<Acc> prefix(const Op& op, const Crew& crew, Prefix<Acc> start,
                                       const Slot<Acc>* nodes) {
    for (auto bits = static_cast<unsigned>(blockIdx.x - crew.firstBlock); bits != 0;) {
      const int highest = 31 - __clz(static_cast<int>(bits));
      start = start.then(op, nodes[highest].value);
      bits ^= 1U << highest;
    }
    return start;
  }

 private:
  static constexpr std::size_t kPostsPerBlock = 2;

  // A crew's levels lie one after the other, each a 32nd as long as the one before.
  [[nodiscard]] __device__ volatile Post* place(const Crew& crew, unsigned level,
                                                std::size_t index) const {
    index += kPostsPerBlock * crew.firstBlock;
    for (unsigned below = 0; below < level; ++below) index += crew.blocks >> (below * kDigitBits);
    return posts_ + index * Words<Acc>::kCount;
  }

  Post* posts_;
};

}  // namespace mirrored::detail::cuda
