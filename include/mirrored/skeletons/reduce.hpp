#pragma once

#include "mirrored/skeletons/tree_kernels.hpp"
#include "mirrored/skeletons/unboxed.hpp"

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// The kernels of `mapReduce`, with a result of type `Out`.
template <Trivial Out, class Acc, class Op, class F, Source... Sources>
struct Reduction {
  static_assert(kHasLength<Sources...>,
                "mirrored: a reduction needs an input other than whole(), to give it a length");

  ReduceKernel<Acc, Out, 0, Op, F, Sources...> reduce;
  CombineKernel<Acc, Out, Op> combine{reduce.init, reduce.op};

  [[nodiscard]] TreeKernels kernels() const { return combine.after(reduce); }
};

/// Runs a job whose operands are those of `source`, and blocks for their `Summary`. `Fold` makes
/// one of a value, and of two neighbouring ones.
template <Trivial Summary, class Fold, Source S>
Summary reduceJob(const Job& job, const S& source) {
  const Reduction<Summary, Summary, Fold, Fold, S> reduction{{{}, {}, {}, {source}}};
  Summary summary{};
  runReduction(job, reduction.kernels(), &summary);
  return summary;
}

template <class Acc, class Op, class F, class... Arguments>
concept CheckedReduction = FunctionCheck<F, Arguments...>::value &&
                           AccumulatorCheck<Acc, Op, ResultOf<F, Arguments...>>::value;

template <class Init, class Op, class F, Input... Inputs>
Plain<Init> reduceToHost(const char* name, const Init& given, Op op, F f, const Inputs&... in) {
  using Result = Plain<Init>;
  Result init = detail::plainValue(given);
  if constexpr (CheckedReduction<Result, Op, F, ArgumentOf<SourceOf<Inputs>>...>) {
    using Acc = Copyable<Result>;
    Operands<std::max<std::size_t>(kOperandsOf<SourceOf<Inputs>...>, 1)> list;
    const Reduction<Acc, Acc, OnCopyable<Result, Op>, F, SourceOf<Inputs>...> reduction{
        {Prefix<Acc>::of(static_cast<Acc>(init)), detail::onCopyable<Result>(std::move(op)),
         std::move(f), addInputs(list, 0, in...)}};
    runReduction({name, list.from(), kHasGpuCode}, reduction.kernels(), std::addressof(init));
  }
  return init;
}

template <Operable Out, class Init, class GivenOp, class F, Input... Inputs>
void reduceToDevice(const char* name, const Out& out, const Init& init, GivenOp op, F f,
                    const Inputs&... in) {
  using Given = Accumulation<ValueOf<Out>, Init, GivenOp>;
  using Acc = typename Given::Acc;
  using Op = typename Given::Op;
  if constexpr (CheckedReduction<Acc, Op, F, ArgumentOf<SourceOf<Inputs>>...>) {
    checkResult<Acc, Out>();
    const WholeOperand one(1);
    Operands<kOperandsOf<SourceOf<Inputs>...> + 1> list;
    const Reduction<ValueOf<Out>, Acc, Op, F, SourceOf<Inputs>...> reduction{
        {Prefix<Acc>::of(Given::init(init)), Given::op(std::move(op)), std::move(f),
         addInputs(list, 0, in...)}};
    list.add(outputOf(out, Mode::combine, one));
    runReduction({name, list.from(), kHasGpuCode}, reduction.kernels());
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Combines `init` and `f(in[i]...)` for every i, in one pass, and blocks for the result.
///
/// `op` must be associative; it need not commute. The result has the same bits on every run and
/// for any distribution. Work follows the first container. Transfers and errors are as in `map`.
template <class Init, class Op, class F, detail::Input... Inputs>
[[nodiscard]] detail::Plain<Init> mapReduce(const Init& init, Op op, F f, const Inputs&... in) {
  return detail::reduceToHost("mapReduce", init, std::move(op), std::move(f), in...);
}

/// `mapReduce` of the elements themselves.
template <detail::Input In, class Init, class Op = Plus>
[[nodiscard]] detail::Plain<Init> reduce(const In& in, const Init& init, Op op = {}) {
  return detail::reduceToHost("reduce", init, std::move(op), detail::Identity(), in);
}

/// The sum of the elements, with integers widened to 64 bits, and 16-bit floats to `float`. A type
/// that is neither trivially copyable nor a matrix of Eigen's needs an `init`.
template <detail::Input In>
[[nodiscard]] detail::SumOf<detail::ItemOf<In>> reduce(const In& in) {
  return mirrored::reduce(in, detail::zeroOf<detail::SumOf<detail::ItemOf<In>>>());
}

/// Queues `mapReduce` into the one element of `out`, which stays on a device. Does not block.
/// A sum of signed integers or of 16-bit floats accumulates in the type of `out`, if that is wider
/// than that of `init`. Throws `std::invalid_argument` if `out` has another size.
template <detail::Writable Out, class Init, class Op, class F, detail::Input... Inputs>
void mapReduceInto(Out&& out, const Init& init, Op op, F f, const Inputs&... in) {
  detail::writeUnboxed("mapReduceInto", out, [&](const auto& dense) {
    detail::reduceToDevice("mapReduceInto", dense, init, std::move(op), std::move(f), in...);
  });
}

/// `mapReduceInto` of the elements themselves.
template <detail::Writable Out, detail::Input In, class Init, class Op = Plus>
void reduceInto(Out&& out, const In& in, const Init& init, Op op = {}) {
  detail::writeUnboxed("reduceInto", out, [&](const auto& dense) {
    detail::reduceToDevice("reduceInto", dense, init, std::move(op), detail::Identity(), in);
  });
}

/// @cond
MIRRORED_DETAIL_USAGE(reduce, (in, init, op));
MIRRORED_DETAIL_USAGE(mapReduce, (init, op, f, in...));
MIRRORED_DETAIL_USAGE(reduceInto, (out, in, init, op));
MIRRORED_DETAIL_USAGE(mapReduceInto, (out, init, op, f, in...));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
