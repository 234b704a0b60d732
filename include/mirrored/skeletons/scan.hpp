#pragma once

#include "mirrored/skeletons/cpu/scan.hpp"
#include "mirrored/skeletons/tree_kernels.hpp"
#include "mirrored/skeletons/unboxed.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/scan.cuh"
#endif

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

template <Trivial Acc, Trivial Out, bool Exclusive, class Op, Source S>
struct ScanKernel {
  Prefix<Acc> init;
  Op op;
  S source;

  void operator()(const Launch& launch) const {
    const ScanTarget<Acc, Out, Exclusive> target{
        init, reinterpret_cast<const Slot<Acc>*>(launch.subtrees),
        reinterpret_cast<Out*>(launch.operands[0].data)};
    const S placed = source.at(launch.operands + 1, launch.items.begin);
#ifdef __CUDACC__
    if (launch.gpu != nullptr) return cuda::scan(launch, target, op, placed);
#endif
    cpu::scan(launch, target, op, placed);
  }
};

template <bool Exclusive, Operable Out, Input In, class Acc, class Op>
void scan(const char* name, const Out& out, const In& in, const Prefix<Acc>& init, const Op& op) {
  if constexpr (AccumulatorCheck<Acc, Op, ItemOf<In>>::value) {
    checkResult<Acc, Out>();
    Operands<1 + kOperandsOf<SourceOf<In>>> list;
    list.add(outputOf(out));
    const ReduceKernel<Acc, Acc, 1, Op, Identity, SourceOf<In>> reduce{
        init, op, {}, addInputs(list, 0, in)};
    const CombineKernel<Acc, Acc, Op> combine{init, op};
    runScan({name, list.from(), kHasGpuCode}, combine.after(reduce),
            ScanKernel<Acc, ValueOf<Out>, Exclusive, Op, SourceOf<In>>{
                init, op, std::get<0>(reduce.sources)});
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[i]` = the combination of `in[0]` to `in[i]`, accumulated in `out`'s element type.
///
/// `out` may be `in`. `op` must be associative; it need not commute. The results have the same
/// bits on every run and for any distribution. Transfers and errors are as in `map`.
template <detail::Writable Out, detail::Input In, class Op = Plus>
void inclusiveScan(Out&& out, const In& in, Op op = {}) {
  using T = detail::ValueOf<Out>;
  detail::writeUnboxed("inclusiveScan", out, [&](const auto& dense) {
    detail::scan<false>("inclusiveScan", dense, in, detail::Prefix<detail::Copyable<T>>(),
                        detail::onCopyable<T>(op));
  });
}

/// Queues `out[i]` = the combination of `init` and `in[0]` to `in[i - 1]`, accumulated as in
/// `mapReduceInto`. Otherwise as `inclusiveScan`.
template <detail::Writable Out, detail::Input In, class Init, class Op = Plus>
void exclusiveScan(Out&& out, const In& in, const Init& init, Op op = {}) {
  using Given = detail::Accumulation<detail::ValueOf<Out>, Init, Op>;
  detail::writeUnboxed("exclusiveScan", out, [&](const auto& dense) {
    detail::scan<true>("exclusiveScan", dense, in,
                       detail::Prefix<typename Given::Acc>::of(Given::init(init)),
                       Given::op(std::move(op)));
  });
}

/// @cond
MIRRORED_DETAIL_USAGE(inclusiveScan, (out, in, op));
MIRRORED_DETAIL_USAGE(exclusiveScan, (out, in, init, op));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
