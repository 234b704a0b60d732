#pragma once

#include "mirrored/skeletons/cuda/warp_reduce.cuh"
#include "mirrored/skeletons/lines.hpp"
#include "mirrored/skeletons/operators.hpp"

namespace mirrored::detail::cuda {

/// The length of a row's piece when a warp reduces it.
template <Trivial T>
inline constexpr std::size_t kRowSpan = 8 * Tiles<T, Elements<T>>::kWide;

template <Trivial T, Trivial Acc, Trivial Out, class Op>
__global__ void __launch_bounds__(kThreads) rowsKernel(Pass<T, Acc, Out> pass, Op userOp) {
  awaitEarlierWork();
  const std::size_t k = threadIndex() / kLanes;
  if (k >= pass.pieces()) return;
  const Sealed<Acc, Op> op{userOp};
  const Identity identity;
  const Range piece = pass.rowPiece(k);
  const Acc value =
      Tiles<Acc, Elements<T>>::reduce(op, Sealed<Acc, Identity>{identity}, piece.begin,
                                      static_cast<unsigned>(piece.size()), {pass.lines.data});
  if (laneIndex() == 0) pass.finish(op, k, value);
}

/// Queues a pass over rows with a warp for each piece.
template <Trivial T, Trivial Acc, Trivial Out, class Op>
void reduceRowPieces(const Gpu& gpu, const Pass<T, Acc, Out>& pass, const Op& op) {
  queueKernel(gpu, ceilDiv(pass.pieces(), kWarps), rowsKernel<T, Acc, Out, Op>, pass, op);
}

}  // namespace mirrored::detail::cuda
