#pragma once

#include "mirrored/skeletons/cuda/basics.cuh"
#include "mirrored/skeletons/window.hpp"

// A thread does a few elements that lie above each other, and reads for all of them before it
// writes: that keeps many loads in flight, and lets them share neighbours.

namespace mirrored::detail::cuda {

/// The elements that a thread does.
template <Trivial T>
inline constexpr std::size_t kStencilSteps = sizeof(T) <= 4    ? 8
                                             : sizeof(T) <= 16 ? 4
                                                               : 1;

/// The distance between a thread's elements: a row of a grid, or a block's width in a vector.
template <std::size_t Rank, Trivial T>
MIRRORED_FN std::size_t stepOf(const Field<T>& field) {
  return Rank == 1 ? kThreads : static_cast<std::size_t>(field.strides[Rank - 1]);
}

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    stencilKernel(Field<T> field, Out out, F f, Sources... sources) {
  constexpr std::size_t kSteps = kStencilSteps<T>;
  constexpr std::size_t kRowsPerStep = Rank == 1 ? kThreads : 1;
  const std::size_t step = stepOf<Rank>(field);

  // Each thread before this one's block or row stands for `kSteps` elements.
  PerAxis position = field.template positionOf<Rank>(threadIndex());
  std::ptrdiff_t& row = position[Rank - 1];
  const std::size_t skipped =
      (static_cast<std::size_t>(row) - field.rows.begin) / kRowsPerStep * (kSteps - 1);
  const std::size_t first = threadIndex() + skipped * step;
  row += static_cast<std::ptrdiff_t>(skipped * kRowsPerStep);

  const auto endRow = static_cast<std::ptrdiff_t>(field.rows.end);
  const std::ptrdiff_t lastRow = row + std::ptrdiff_t{(kSteps - 1) * kRowsPerStep};
  if (lastRow < endRow && lastRow + field.radius < field.extents[Rank - 1] &&
      field.template isInterior<Rank>(position)) {
    const T* const centre = field.first + first;
    const auto results = generate<kSteps>([&](std::size_t k) {
      return f(Window<T>(field, Rank, position, centre + k * step, true),
               sources[first + k * step]...);
    });
#pragma unroll
    for (std::size_t k = 0; k < kSteps; ++k) out.store(first + k * step, results[k]);
    return;
  }
#pragma unroll 1
  for (std::size_t i = first; row < endRow && row <= lastRow;
       i += step, row += std::ptrdiff_t{kRowsPerStep}) {
    out.store(i, f(Window<T>(field, Rank, position, nullptr, false), sources[i]...));
  }
}

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
void stencil(const Gpu& gpu, const Field<T>& field, const Out& out, const F& f,
             const Sources&... sources) {
  const std::size_t count = field.rows.size() * static_cast<std::size_t>(field.strides[Rank - 1]);
  const std::size_t step = stepOf<Rank>(field);
  const std::size_t threads = ceilDiv(count, kStencilSteps<T> * step) * step;
  launch(gpu, ceilDiv(threads, kThreads), stencilKernel<Rank, T, Out, F, Sources...>, field, out, f,
         sources...);
}

}  // namespace mirrored::detail::cuda
