#pragma once

#include "mirrored/skeletons/accumulator.hpp"
#include "mirrored/skeletons/cpu/reduce.hpp"
#include "mirrored/skeletons/operators.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/reduce.cuh"
#endif

// The kernels that reductions and scans share.

namespace mirrored::detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// Runs or queues `step(op, i)` for each i below `count`, where `part` runs.
template <Trivial Acc, class Op, Trivial Step>
void forEachStep([[maybe_unused]] const Part& part, std::size_t count, const Op& op,
                 const Step& step) {
#ifdef __CUDACC__
  if (part.gpu != nullptr) return cuda::forEachStep<Acc>(*part.gpu, count, op, step);
#endif
  cpu::forEachStep<Acc>(count, op, step);
}

/// Reduces `f(sources[i]...)` over a part. The sources are the job's first operands, or follow
/// `Skipped` others.
template <Trivial Acc, Trivial Out, std::size_t Skipped, class Op, class F, Source... Sources>
struct ReduceKernel {
  Prefix<Acc> init;
  Op op;
  F f;
  std::tuple<Sources...> sources;

  void operator()(const Part& part) const {
    withSources(sources, part.operands + Skipped, part.items.begin,
                [&](const Sources&... placed) { run(part, placed...); });
  }

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<ResultOf<F, ArgumentOf<Sources>...>, Acc, Out, Sources...>(f, op);
  }

  void run(const Part& part, const Sources&... placed) const {
    const Finish<Acc, Out> finish{init, reinterpret_cast<Out*>(part.result)};
#ifdef __CUDACC__
    if (part.gpu != nullptr) return cuda::reduce(part, finish, op, f, placed...);
#endif
    cpu::reduce(part, finish, op, f, placed...);
  }
};

/// Combines the subtrees of consecutive parts, for `width` trees side by side.
template <Trivial Acc, Trivial Out, class Op>
struct CombineKernel {
  Prefix<Acc> init;
  Op op;
  std::size_t width = 1;

  void operator()(const Part& part) const {
    forEachStep<Acc>(part, width, op,
                     CombineStep<Acc, Out>{part.items,
                                           part.total,
                                           width,
                                           reinterpret_cast<Slot<Acc>*>(part.subtrees),
                                           reinterpret_cast<Slot<Acc>*>(part.stack),
                                           part.stackFrom,
                                           {init, reinterpret_cast<Out*>(part.result)},
                                           part.leavesPrefixes});
  }

  /// What the runtime needs of this and of `reduce`. It refers to both.
  [[nodiscard]] TreeKernels after(const KernelRef& reduce) const {
    return {reduce, *this, width * sizeof(Acc), Number<Acc> && kIsOneOperation<Op>,
            numberFormatOf<Acc>()};
  }
};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
