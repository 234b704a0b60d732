#pragma once

#include "mirrored/skeletons/cuda/short_trees.cuh"
#include "mirrored/skeletons/cuda/warp_reduce.cuh"

// Two kernels reduce segments. In the first, a warp does the short ones of 32 segments, and queues
// the pieces of longer ones. In the second, warps share out the pieces, and the last to finish one
// of a segment's joins them. Pieces are subtrees, so neither their length nor their order changes a
// bit.

namespace mirrored::detail::cuda {

/// The pieces of the segments that are not short. Those of one segment are consecutive.
template <Trivial Acc>
struct PieceQueue {
  struct Piece {
    std::size_t segment;
    unsigned firstOfSegment;
    unsigned finished;  ///< In a segment's first: how many of them have their values.
  };

  unsigned pieceLength;
  unsigned* count;
  Piece* pieces;
  Slot<Acc>* values;

  [[nodiscard]] __device__ unsigned piecesIn(std::size_t length) const {
    return static_cast<unsigned>((length + pieceLength - 1) >>
                                 (__ffs(static_cast<int>(pieceLength)) - 1));
  }
};

/// Queues the pieces of each lane's segment, if it has any.
template <Trivial Acc>
__device__ __forceinline__ void queuePieces(const PieceQueue<Acc>& queue, std::size_t segment,
                                            unsigned pieces) {
  const unsigned first = pieces == 0 ? 0 : atomicAdd(queue.count, pieces);
  if (pieces != 0) queue.pieces[first] = {segment, first, 0};
  for (unsigned lanes = __ballot_sync(kAllLanes, pieces > 1); lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = lowestLane(lanes);
    const unsigned start = fromLane(first, lane);
    const unsigned end = start + fromLane(pieces, lane);
    const std::size_t owner = fromLane(segment, lane);
    for (unsigned k = start + 1 + laneIndex(); k < end; k += kLanes)
      queue.pieces[k] = {owner, start, 0};
  }
}

// Left to itself, the compiler spills registers to fit more blocks, which is slower.
template <Trivial Acc, Trivial Out, class Op, Source Segments>
__global__ void __launch_bounds__(kThreads, sizeof(Acc) <= sizeof(double) ? 4 : 1)
    shortSegmentsKernel(std::size_t count, PieceQueue<Acc> queue, Finish<Acc, Out> finish,
                        Op userOp, Segments segments) {
  awaitEarlierWork();
  static_cast<void>(&checkOperatorIsMarked<Op, Acc>);
  const Sealed<Acc, Op> op{userOp};
  const Identity identity;
  const std::size_t i = threadIndex();
  const Range range = i < count ? segments.rangeOf(i) : Range{};
  const unsigned length = range.size() > kMostLeaves<Acc> ? 0 : static_cast<unsigned>(range.size());
  const Slot<Acc> tree =
      shortTrees<Acc>(op, Sealed<Acc, Identity>{identity}, range.begin, length, segments.values);
  if (length != 0) finish(op, i, tree.value);
  if (i < count && range.empty()) finish.empty(i);
  queuePieces(queue, i, length == 0 ? queue.piecesIn(range.size()) : 0);
}

/// Gives lane 0 the tree over `count` values that other warps have written, and overwrites them.
template <Trivial Acc, class Op>
__device__ Acc joinPieces(const Op& op, Slot<Acc>* values, unsigned count) {
  using Shape = Tiles<Acc, Elements<Acc>>;
  while (count > 1) {
    unsigned next = 0;
    for (unsigned first = 0; first < count; first += Shape::kMaxSpan, ++next) {
      const Acc value =
          Shape::reduce(op, Identity(), first, lesser<unsigned>(Shape::kMaxSpan, count - first),
                        {&values->value});
      __syncwarp();
      if (laneIndex() == 0) values[next] = value;
    }
    __syncwarp();
    count = next;
  }
  return values->value;
}

template <Trivial Acc, Trivial Out, class Op, Source Segments>
__global__ void __launch_bounds__(kThreads)
    piecesKernel(PieceQueue<Acc> queue, Finish<Acc, Out> finish, Op userOp, Segments segments) {
  awaitEarlierWork();
  const Sealed<Acc, Op> op{userOp};
  const Identity identity;
  const unsigned queued = *queue.count;
  for (unsigned k = blockIdx.x * kWarps + warpIndex(); k < queued; k += gridDim.x * kWarps) {
    const std::size_t segment = queue.pieces[k].segment;
    const unsigned first = queue.pieces[k].firstOfSegment;
    const Range range = segments.rangeOf(segment);
    const std::size_t begin = range.begin + std::size_t{k - first} * queue.pieceLength;
    Slot<Acc> value = Tiles<Acc, decltype(segments.values)>::reduce(
        op, Sealed<Acc, Identity>{identity}, begin,
        static_cast<unsigned>(lesser<std::size_t>(queue.pieceLength, range.end - begin)),
        segments.values);
    if (const unsigned pieces = queue.piecesIn(range.size()); pieces > 1) {
      unsigned finished = 0;
      if (laneIndex() == 0) {
        queue.values[k] = value;
        __threadfence();
        finished = atomicAdd(&queue.pieces[first].finished, 1) + 1;
      }
      if (fromLane(finished, 0) != pieces) continue;
      __threadfence();
      value = joinPieces(op, queue.values + first, pieces);
    }
    if (laneIndex() == 0) finish(op, segment, value.value);
  }
}

/// Has `fill` queue a kernel that queues the pieces of at most `count` segments, and then queues
/// their reduction.
template <Trivial Acc, Trivial Out, class Op, Source Segments, std::invocable<PieceQueue<Acc>> Fill>
void reduceInPieces(Gpu& gpu, std::size_t count, const Finish<Acc, Out>& finish, const Op& op,
                    const Segments& segments, const Fill& fill) {
  using Queue = PieceQueue<Acc>;
  constexpr std::size_t kPiecesWanted = std::size_t{1} << 16;
  constexpr std::size_t kMostBlocks = 1024;
  constexpr std::size_t kAlignment = 256;
  using Shape = Tiles<Acc, decltype(segments.values)>;
  const std::size_t values = segments.held.size();
  const std::size_t length = std::clamp(std::bit_ceil(values) / kPiecesWanted,
                                        std::max<std::size_t>(Shape::kWide, 512), Shape::kMaxSpan);
  const std::size_t most = count + values / length;
  const std::size_t pieceBytes = roundUp(most * sizeof(typename Queue::Piece), kAlignment);
  std::byte* const scratch = gpu.scratch(kAlignment + pieceBytes + most * sizeof(Acc));
  const Queue queue{static_cast<unsigned>(length), reinterpret_cast<unsigned*>(scratch),
                    reinterpret_cast<typename Queue::Piece*>(scratch + kAlignment),
                    reinterpret_cast<Slot<Acc>*>(scratch + kAlignment + pieceBytes)};
  if (most != 0) gpu.zero(scratch, sizeof(unsigned));
  fill(queue);
  if (most == 0) return;
  queueKernel(gpu, lesser(ceilDiv(most, kWarps), kMostBlocks), piecesKernel<Acc, Out, Op, Segments>,
              queue, finish, op, segments);
}

/// Queues the reduction of `count` segments.
template <Trivial Acc, Trivial Out, class Op, Source Segments>
void reduceSegments(Gpu& gpu, std::size_t count, const Finish<Acc, Out>& finish, const Op& op,
                    const Segments& segments) {
  const std::size_t mostLong = lesser(count, segments.held.size() / (kMostLeaves<Acc> + 1));
  reduceInPieces(gpu, mostLong, finish, op, segments, [&](const PieceQueue<Acc>& queue) {
    queueKernel(gpu, ceilDiv(count, kThreads), shortSegmentsKernel<Acc, Out, Op, Segments>, count,
                queue, finish, op, segments);
  });
}

}  // namespace mirrored::detail::cuda
