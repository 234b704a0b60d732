#pragma once

#include "mirrored/algorithms/pair_kernels.hpp"
#include "mirrored/algorithms/table_kernels.hpp"

namespace mirrored {

namespace detail {

/// The operator under which the last value wins.
struct TakeLast {
  template <std::copy_constructible T>
  MIRRORED_FN T operator()(const T& /*earlier*/, const T& later) const {
    return later;
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// `Binning::findGreatest`. A kernel that posts the value to the host is quicker than a download.
template <std::unsigned_integral T>
T findGreatest(const Job& job) {
  return reduceJob<IndexBounds, BoundIndices>(job, Elements<T>()).most;
}

/// With `InRows`, an index names a row of `out`. With no `init`, bins start from what they hold.
template <bool InRows, Operable Out, Trivial Acc, class Op, Input Index, Input Values>
void binAs(const char* name, const Out& out, const Prefix<Acc>& init, const Op& op,
           const Index& index, const Values& values) {
  Operands<kOperandsOf<SourceOf<Index>, SourceOf<Values>>> list;
  const Operand output = operandOf(out, Mode::update);
  const SourceOf<Index> bins = addAlone(list, index);
  const std::size_t firstValue = list.size();
  const BinInputs<Acc, InRows, SourceOf<Index>, SourceOf<Values>> inputs{
      bins, addAlone(list, values), InRows ? output.shape.extents[0] : output.range.size(),
      InRows ? rowLengthOf(output.shape) : 1};
  const Outcome<Acc, ValueOf<Out>> outcome{init};
  Binning binning{
      .inputs = {name, list.from(), kHasGpuCode},
      .firstValue = firstValue,
      .isSigned = std::is_signed_v<ItemOf<Index>>,
      .out = output,
      .binCount = inputs.binCount,
      .width = inputs.width,
      .valueBytes = sizeof(Acc),
      .numbers = InRows ? nullptr : numberFormatOf<Acc>(),
      .replacesAll = init.present,
      .readsOutput = !std::same_as<Op, TakeLast>,
      .combinesAlikeOnHost = std::same_as<Op, TakeLast> || (Number<Acc> && kIsOneOperation<Op>),
      .findGreatest = findGreatest<std::size_t>,
      .pairs = pairStepsFor<InRows>(name, inputs, outcome, op)};
  using Code = typename decltype(codeFor<Acc, Op>())::type;
  [[maybe_unused]] std::conditional_t<std::is_void_v<Code>, NoPayload, Code> code;
  if constexpr (!std::is_void_v<Code>) binning.tables = tableStepsFor(code, inputs, outcome, op);
  runBinning(binning);
}

/// `binAs`, for a box too.
template <bool InRows, Writable Out, class... Arguments>
void binInto(const char* name, Out&& out, const Arguments&... arguments) {
  changeUnboxed(name, out, [&](const auto& dense) { binAs<InRows>(name, dense, arguments...); });
}

/// Whether an index names a row of this output.
template <class Out>
concept HasRows = GridOrBox<std::remove_cvref_t<Out>> && (std::remove_cvref_t<Out>::rank > 1);

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Sets `out[b]` to `init` combined with each `values[i]` whose `index[i]` is b, in order of i. If
/// `out` is a grid, an index names a row, and `values` has a row for each. It accumulates as
/// `mapReduceInto` does.
///
/// `op` must be associative; it need not commute. The results have the same bits on every run, for
/// any devices, ranks and memory limit. It blocks to look at the indices, and throws
/// `std::out_of_range` for one outside `out` before it writes anything. `out` may overlap no input.
/// The other errors are those of `map`.
template <detail::Writable Out, class Init, class Op, detail::SizedInput Index,
          detail::SizedInput Values>
void reduceByIndex(Out&& out, const Init& init, Op op, const Index& index, const Values& values) {
  using namespace detail;
  using Given = Accumulation<ValueOf<Out>, Init, Op>;
  using Acc = typename Given::Acc;
  if constexpr (checkIntegers<Index>() &&
                AccumulatorCheck<Acc, typename Given::Op, ItemOf<Values>>::value) {
    checkResult<Acc, MirroredVector<ValueOf<Out>>>();
    binInto<HasRows<Out>>("reduceByIndex", out, Prefix<Acc>::of(Given::init(init)),
                          Given::op(std::move(op)), index, values);
  }
}

/// Sets `counts[b]` to the number of indices that are b. They name the elements of a grid in
/// row-major order. Otherwise as `reduceByIndex`.
template <detail::Writable Out, detail::SizedInput Index>
void histogram(Out&& counts, const Index& index) {
  using namespace detail;
  using T = ValueOf<Out>;
  static_assert(Number<T> && !std::same_as<T, bool>,
                "mirrored: a histogram's counts must be numbers");
  using Count = std::conditional_t<
      std::integral<T>, Unsigned<lesser<std::size_t>(std::bit_floor(sizeof(T)), 8)>, std::uint64_t>;
  if constexpr (checkIntegers<Index>() && Number<T>)
    binInto<false>("histogram", counts, Prefix<Count>::of(0), Plus(), index, Ones<Count>());
}

/// Combines each `values[i]` into `out[index[i]]`, in order of i and in the type of `out`. The rest
/// of `out` stays as it is. With few indices, it also stays where it is. Otherwise as
/// `reduceByIndex`.
template <detail::Writable Out, detail::SizedInput Index, detail::SizedInput Values, class Op>
void scatter(Out&& out, const Index& index, const Values& values, Op op) {
  using namespace detail;
  using T = ValueOf<Out>;
  if constexpr (checkIntegers<Index>() && AccumulatorCheck<T, Op, ItemOf<Values>>::value)
    binInto<HasRows<Out>>("scatter", out, Prefix<Copyable<T>>(), onCopyable<T>(op), index, values);
}

/// Sets `out[index[i]] = values[i]`. Of those with the same index, the last wins. Otherwise as the
/// `scatter` that has an operator.
template <detail::Writable Out, detail::SizedInput Index, detail::SizedInput Values>
void scatter(Out&& out, const Index& index, const Values& values) {
  using namespace detail;
  constexpr bool kConverts = std::is_convertible_v<ItemOf<Values>, ValueOf<Out>>;
  static_assert(kConverts, "mirrored: the values must convert to the output's element type");
  static_assert(sizeof(ValueOf<Out>) <= kMaxAccumulatorBytes,
                "mirrored: scatter takes elements of at most 1024 bytes; make longer ones the rows "
                "of a grid");
  if constexpr (checkIntegers<Index>() && kConverts)
    binInto<HasRows<Out>>("scatter", out, Prefix<Copyable<ValueOf<Out>>>(), TakeLast(), index,
                          values);
}

/// @cond
MIRRORED_DETAIL_USAGE(reduceByIndex, (out, init, op, index, values));
MIRRORED_DETAIL_USAGE(histogram, (counts, index));
MIRRORED_DETAIL_USAGE(scatter, (out, index, values, op));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
