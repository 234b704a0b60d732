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

struct StencilLayout {
  std::size_t count;
  std::size_t rowsPerStep;  ///< More than one if rows are too short to fill a block.
  std::size_t step;         ///< The elements in that many rows.
};

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
__global__ void __launch_bounds__(kThreads)
    stencilKernel(StencilLayout layout, Field<T> field, Out out, F f, Sources... sources) {
  constexpr std::size_t kSteps = kStencilSteps<T>;
  const std::size_t thread = threadIndex();
  const std::size_t first = thread + thread / layout.step * layout.step * (kSteps - 1);
  const auto rowStep = static_cast<std::ptrdiff_t>(layout.rowsPerStep);
  PerAxis position = field.template positionOf<Rank>(first);
  const std::ptrdiff_t lastRow = position[Rank - 1] + std::ptrdiff_t{kSteps - 1} * rowStep;

  if (first + (kSteps - 1) * layout.step < layout.count &&
      field.template isInterior<Rank>(position) &&
      lastRow + field.radius < field.extents[Rank - 1]) {
    const auto results = generate<kSteps>([&](std::size_t k) {
      const std::size_t i = first + k * layout.step;
      return f(Window<T>(field, Rank, position, field.first + i, true), sources[i]...);
    });
#pragma unroll
    for (std::size_t k = 0; k < kSteps; ++k) out.store(first + k * layout.step, results[k]);
    return;
  }
  const std::size_t end = lesser(layout.count, first + kSteps * layout.step);
#pragma unroll 1
  for (std::size_t i = first; i < end; i += layout.step, position[Rank - 1] += rowStep) {
    out.store(i, f(Window<T>(field, Rank, position, nullptr, false), sources[i]...));
  }
}

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
void stencil(const Gpu& gpu, const Field<T>& field, const Out& out, const F& f,
             const Sources&... sources) {
  const auto rowLength = static_cast<std::size_t>(field.strides[Rank - 1]);
  const std::size_t rowsPerStep = ceilDiv(kThreads, rowLength);
  const StencilLayout layout{field.rows.size() * rowLength, rowsPerStep, rowsPerStep * rowLength};
  const std::size_t threads = ceilDiv(layout.count, kStencilSteps<T> * layout.step) * layout.step;
  launch(gpu, ceilDiv(threads, kThreads), stencilKernel<Rank, T, Out, F, Sources...>, layout, field,
         out, f, sources...);
}

}  // namespace mirrored::detail::cuda
