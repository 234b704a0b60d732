#pragma once

#include "mirrored/skeletons/accumulator.hpp"
#include "mirrored/skeletons/cpu/grid_reduce.hpp"
#include "mirrored/skeletons/inputs/mapped.hpp"
#include "mirrored/skeletons/operators.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/reduce.cuh"
#endif

// The kernels that reductions and scans share.

namespace mirrored::detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// Runs or queues `step(op, i)` for each i below `count`, where `launch` runs. On a GPU, a thread
/// takes `Each` of them.
template <Trivial Acc, unsigned Each = 1, class Op, std::copy_constructible Step>
void forEachStep([[maybe_unused]] const Launch& launch, std::size_t count, const Op& op,
                 const Step& step) {
#ifdef __CUDACC__
  if (launch.gpu != nullptr) return cuda::forEachStep<Acc, Each>(*launch.gpu, count, op, step);
#endif
  cpu::forEachStep<Acc>(count, op, step);
}

/// For steps that only move a value: with a thread each, starting the blocks would take longer.
inline constexpr unsigned kLightSteps = 4;

/// Reduces `f(sources[i]...)` over a part. The sources are the job's first operands, or follow
/// `Skipped` others.
template <Trivial Acc, Trivial Out, std::size_t Skipped, class Op, class F, Source... Sources>
struct ReduceKernel {
  Prefix<Acc> init;
  Op op;
  F f;
  std::tuple<Sources...> sources;

  void operator()(const Launch& launch) const {
    withSources(sources, launch.operands + Skipped, launch.items.begin, [&](const auto&... placed) {
      // Windows and boxes share the work of finding each element's position.
      if constexpr (kSiteRank<Sources...> != 0) {
        run(launch, Identity(), Mapped<F, Sources...>(f, placed...));
      } else {
        run(launch, f, placed...);
      }
    });
  }

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<ResultOf<F, ArgumentOf<Sources>...>, Acc, Out>(sources, f, op);
  }

  template <class Leaf, Source... Pointed>
  void run(const Launch& launch, const Leaf& leaf, const Pointed&... placed) const {
    const Finish<Acc, Out> finish{init, reinterpret_cast<Out*>(launch.result)};
#ifdef __CUDACC__
    if (launch.gpu != nullptr) return cuda::reduce(launch, finish, op, leaf, placed...);
#endif
    cpu::reduce(launch, finish, op, leaf, placed...);
  }
};

/// Combines the subtrees of consecutive parts, for `width` trees side by side.
template <Trivial Acc, Trivial Out, class Op>
struct CombineKernel {
  Prefix<Acc> init;
  Op op;
  std::size_t width = 1;

  void operator()(const Launch& launch) const {
    forEachStep<Acc>(launch, width, op,
                     CombineStep<Acc, Out>{launch.items,
                                           launch.total,
                                           width,
                                           reinterpret_cast<Slot<Acc>*>(launch.subtrees),
                                           reinterpret_cast<Slot<Acc>*>(launch.stack),
                                           launch.stackFrom,
                                           {init, reinterpret_cast<Out*>(launch.result)},
                                           launch.leavesPrefixes});
  }

  /// What the runtime needs of this and of `reduce`. It refers to both.
  [[nodiscard]] TreeKernels after(const KernelRef& reduce) const {
    return {reduce, *this, width * sizeof(Acc), Number<Acc> && kIsOneOperation<Op>,
            numberFormatOf<Acc>()};
  }
};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
