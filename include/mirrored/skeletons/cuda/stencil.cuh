#pragma once

#include "mirrored/skeletons/cuda/warp.cuh"
#include "mirrored/skeletons/window.hpp"

// A thread does a patch of elements, and reads for all of them before it writes: that keeps many
// loads in flight, and lets them share neighbours.
namespace mirrored::detail::cuda {

/// Where a thread's patch lies in a part. A vector is cut into lines of a block's width.
template <std::size_t Rank, Trivial T>
struct Patch {
  static constexpr std::size_t kHeight = sizeof(T) <= 4 ? 8 : sizeof(T) <= 16 ? 4 : 1;
  static constexpr std::size_t kWidth = sizeof(T) <= 2 ? 4 / sizeof(T) : 1;

  MIRRORED_FN static std::size_t lineLength(const Field<T>& field) {
    return Rank == 1 ? kThreads * kWidth : static_cast<std::size_t>(field.strides[Rank - 1]);
  }

  /// The last `early` blocks go first: a slow edge at the end would leave the GPU waiting for it.
  __device__ static Patch ofThisThread(const Field<T>& field, unsigned early) {
    const unsigned block = blockIdx.x - early + (blockIdx.x < early ? gridDim.x : 0);
    const std::size_t thread = std::size_t{block} * kThreads + threadIdx.x;
    const std::size_t perLine = ceilDiv(lineLength(field), kWidth);
    return {thread / perLine * kHeight, thread % perLine * kWidth};
  }

  [[nodiscard]] __device__ std::size_t index(const Field<T>& field) const {
    return line * lineLength(field) + column;
  }

  [[nodiscard]] __device__ PerAxis position(const Field<T>& field) const {
    if constexpr (Rank == 2) __builtin_assume(column < static_cast<std::size_t>(field.extents[0]));
    PerAxis position = field.template positionOf<Rank>(column);
    position[Rank - 1] += static_cast<std::ptrdiff_t>(line * (Rank == 1 ? lineLength(field) : 1));
    return position;
  }

  /// Whether all of it lies in the part, and all its windows in the array.
  [[nodiscard]] __device__ bool isInterior(const Field<T>& field) const {
    PerAxis last = Patch{line + kHeight - 1, column}.position(field);
    last[0] += kWidth - 1;
    return last[Rank - 1] < static_cast<std::ptrdiff_t>(field.rows.end) &&
           field.template isInterior<Rank>(position(field)) &&
           field.template isInterior<Rank>(last);
  }

  std::size_t line;
  std::size_t column;
};

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
__device__ __forceinline__ void runInterior(const Patch<Rank, T>& patch, const Field<T>& field,
                                            const Sinks<Out>& out, const F& f,
                                            const Sources&... sources) {
  using Shape = Patch<Rank, T>;
  const std::size_t first = patch.index(field);
  const T* const centre = field.first + first;
  const auto results = generate<Shape::kHeight>([&](std::size_t y) {
    return generate<Shape::kWidth>([&](std::size_t x) {
      const std::size_t offset = y * Shape::lineLength(field) + x;
      return Out::pick(
          f(Window<T>(field, Rank, {}, centre + offset, true), sources[first + offset]...));
    });
  });
  storeRows(out.data + first, Shape::lineLength(field), results);
}

/// The warp shares out the elements of the patches of `lanes`. An edge then holds it up for one
/// slow element, not for a patch of them.
template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
__device__ __forceinline__ void runEdges(unsigned lanes, const Patch<Rank, T>& patch,
                                         const Field<T>& field, const Out& out, const F& f,
                                         const Sources&... sources) {
  using Shape = Patch<Rank, T>;
  const auto patches = static_cast<unsigned>(__popc(lanes));
  const unsigned elements = patches * Shape::kHeight * Shape::kWidth;
#pragma unroll 1
  for (unsigned k = laneIndex(); k - laneIndex() < elements; k += kLanes) {
    const unsigned lane =
        lanes == kAllLanes ? laneIndex() : __fns(lanes, 0, static_cast<int>(k % patches + 1));
    const Shape owner = fromLane(patch, lane);
    const Shape element{owner.line + k / patches / Shape::kWidth,
                        owner.column + k / patches % Shape::kWidth};
    if (k >= elements || element.column >= Shape::lineLength(field)) continue;
    const PerAxis position = element.position(field);
    if (position[Rank - 1] >= static_cast<std::ptrdiff_t>(field.rows.end)) continue;
    const std::size_t i = element.index(field);
    out.store(i, f(Window<T>(field, Rank, position, nullptr, false), sources[i]...));
  }
}

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    stencilKernel(Field<T> field, unsigned early, Out out, F f, Sources... sources) {
  const auto patch = Patch<Rank, T>::ofThisThread(field, early);
  const bool isInterior = patch.isInterior(field);
  const unsigned edges = __ballot_sync(kAllLanes, !isInterior);
  if (isInterior) runInterior(patch, field, out, f, sources...);
  if (edges != 0) runEdges(edges, patch, field, out, f, sources...);
}

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
void stencil(const Gpu& gpu, const Field<T>& field, const Out& out, const F& f,
             const Sources&... sources) {
  using Shape = Patch<Rank, T>;
  const std::size_t count = field.rows.size() * static_cast<std::size_t>(field.strides[Rank - 1]);
  const std::size_t line = Shape::lineLength(field);
  const std::size_t perLine = ceilDiv(line, Shape::kWidth);
  const Grid grid(ceilDiv(ceilDiv(count, Shape::kHeight * line) * perLine, kThreads));
  const auto early =
      static_cast<unsigned>(lesser<std::size_t>(ceilDiv(perLine, kThreads) + 1, grid.blocks));
  queueKernel(gpu, grid, stencilKernel<Rank, T, Out, F, Sources...>, field, early, out, f,
              sources...);
}

}  // namespace mirrored::detail::cuda
