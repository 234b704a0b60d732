#pragma once

#include "mirrored/runtime/subtrees.hpp"
#include "mirrored/skeletons/cuda/basics.cuh"

namespace mirrored::detail::cuda {

/// An array in shared memory. Each kernel has one for each type and length.
template <Trivial T, std::size_t N>
__device__ __forceinline__ Slot<T>* sharedSlots() {
  __shared__ alignas(T) unsigned char bytes[N * sizeof(T)];
  return reinterpret_cast<Slot<T>*>(bytes);
}

/// A subtree of a part, and the consecutive blocks that work on it.
struct Crew {
  Range subtree{};
  std::size_t ordinal = 0;
  std::size_t firstBlock = 0;
  std::size_t blocks = 0;
};

/// Gives each subtree of a part blocks of its own, each for `span` leaves, a power of two.
class Crews {
 public:
  Crews(const Launch& launch, std::size_t span)
      : items_(launch.items), total_(launch.total), shift_(std::countr_zero(span)) {}

  [[nodiscard]] MIRRORED_FN std::size_t span() const { return std::size_t{1} << shift_; }
  [[nodiscard]] MIRRORED_FN Crew first() const { return crewAt(items_.begin, 0, 0); }
  /// After the last crew comes one of no blocks.
  [[nodiscard]] MIRRORED_FN Crew after(const Crew& crew) const {
    return crewAt(crew.subtree.end, crew.ordinal + 1, crew.firstBlock + crew.blocks);
  }

  [[nodiscard]] std::size_t blockCount() const {
    Crew crew = first();
    while (crew.blocks != 0) crew = after(crew);
    return crew.firstBlock;
  }

  [[nodiscard]] __device__ Crew ofThisBlock() const {
    Crew crew = first();
    while (blockIdx.x >= crew.firstBlock + crew.blocks) crew = after(crew);
    return crew;
  }

  /// This block's leaves, numbered from the start of the part.
  [[nodiscard]] __device__ Range leavesOfThisBlock(const Crew& crew) const {
    const std::size_t begin = crew.subtree.begin + ((blockIdx.x - crew.firstBlock) << shift_);
    return {begin - items_.begin, lesser(begin + span(), crew.subtree.end) - items_.begin};
  }

 private:
  [[nodiscard]] MIRRORED_FN Crew crewAt(std::size_t begin, std::size_t ordinal,
                                        std::size_t firstBlock) const {
    const Range rest{begin, items_.end};
    const Range subtree = rest.empty() ? rest : firstSubtree(rest, total_);
    return {subtree, ordinal, firstBlock, (subtree.size() + span() - 1) >> shift_};
  }

  Range items_;
  std::size_t total_;
  int shift_;
};

}  // namespace mirrored::detail::cuda
