#pragma once

#include "mirrored/skeletons/cpu/segments.hpp"
#include "mirrored/skeletons/inputs/segments.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/segments.cuh"
#endif

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

template <Trivial Acc, Trivial Out, class Op, Source Segments>
struct SegmentsKernel {
  Prefix<Acc> init;
  Op op;
  Segments segments;
  std::size_t perItem = 1;  ///< The segments in an item of work.

  [[nodiscard]] UserCode userCode() const { return userCodeOf<Acc, Out>(std::tie(segments), op); }

  void operator()(const Launch& launch) const {
    const Segments placed = segments.at(launch.operands + 1, launch.items.begin);
    const std::size_t count = launch.items.size() * perItem;
    const Finish<Acc, Out> finish{init, reinterpret_cast<Out*>(launch.operands[0].data)};
#ifdef __CUDACC__
    if (launch.gpu != nullptr) return cuda::reduceSegments(*launch.gpu, count, finish, op, placed);
#endif
    cpu::reduceSegments(count, finish, op, placed);
  }
};

/// `shares` are as in `runSegmentReduction`. With no `init`, no segment may be empty.
template <Operable Out, class Acc, class Op, Input In, Input Offsets>
void reduceEachSegment(const char* name, const Out& out, const Prefix<Acc>& init, const Op& op,
                       const In& in, const Offsets& offsets,
                       std::span<const std::size_t> shares = {}) {
  if constexpr (AccumulatorCheck<Acc, Op, ItemOf<In>>::value) {
    checkResult<Acc, Out>();
    using Segments = SegmentsOf<SourceOf<In>, SourceOf<Offsets>>;
    Operands<1 + kOperandsOf<Segments>> list;
    list.add(outputOf(out));
    const auto input = MakeSegments()(in, offsets);
    const SegmentsKernel<Acc, ValueOf<Out>, Op, Segments> kernel{init, op, input.addTo(list)};
    const auto reduceMany = [&](const Job& job) { runMap(job, kernel); };
    const auto reduceOne = [&](const Job& job) {
      using Values = BehindMarker<SourceOf<In>>;
      const Reduction<ValueOf<Out>, Acc, Op, Identity, Values> one{
          {kernel.init, op, {}, {Values{kernel.segments.values}}}};
      runReduction(job, one.kernels());
    };
    runSegmentReduction({name, list.from(), kHasGpuCode},
                        {std::cref(reduceMany), std::cref(reduceOne)}, shares);
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[i]` = `init` combined with the values of `in` from `offsets[i]` up to
/// `offsets[i + 1]`, with the bits that `reduce` would give for those alone.
///
/// A device spreads its segments' values evenly over its threads, however they differ in length.
/// It accumulates as `mapReduceInto` does. Transfers and errors are as in a `map` of `segments`.
template <detail::Writable Out, class Init, class Op, detail::Input In, detail::Input Offsets>
void reduceSegments(Out&& out, const Init& init, Op op, const In& in, const Offsets& offsets) {
  using Given = detail::Accumulation<detail::ValueOf<Out>, Init, Op>;
  detail::writeUnboxed("reduceSegments", out, [&](const auto& dense) {
    detail::reduceEachSegment("reduceSegments", dense,
                              detail::Prefix<typename Given::Acc>::of(Given::init(init)),
                              Given::op(std::move(op)), in, offsets);
  });
}

/// @cond
MIRRORED_DETAIL_USAGE(reduceSegments, (out, init, op, in, offsets));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
