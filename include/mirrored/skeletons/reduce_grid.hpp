#pragma once

#include "mirrored/skeletons/cpu/lines.hpp"
#include "mirrored/skeletons/tree_kernels.hpp"
#include "mirrored/skeletons/unboxed.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/rows.cuh"
#endif

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// Reduces lines where `launch` runs.
template <Trivial Acc, class Op>
struct LineReducer {
  const Launch& launch;
  const Op& op;

  template <Trivial T, Trivial Out>
  void operator()(const Lines<T>& lines, const Finish<Acc, Out>& finish) const {
    const std::size_t firstResults = passOver(lines, finish).pieces();
    if (firstResults == lines.count) return run(passOver(lines, finish));

    // Each pass at least halves the values, so all their results fit in twice the first's.
    const std::size_t room = 2 * firstResults;
    std::vector<Slot<Acc>> onHost(launch.gpu == nullptr ? room : 0);
    Acc* const work = launch.gpu == nullptr
                          ? &onHost.front().value
                          : reinterpret_cast<Acc*>(launch.gpu->scratch(room * sizeof(Acc)));
    Lines<Acc> rest = shorten(lines, work);
    for (Acc* next = work + firstResults; passOver(rest, finish).piecesPerLine() > 1;
         next += rest.count * rest.length) {
      rest = shorten(rest, next);
    }
    run(passOver(rest, finish));
  }

 private:
  template <Trivial T, Trivial Out>
  [[nodiscard]] Pass<T, Acc, Out> passOver(const Lines<T>& lines,
                                           const Finish<Acc, Out>& finish) const {
#ifdef __CUDACC__
    if (launch.gpu != nullptr && lines.areRows && lines.length > cuda::kLanes) {
      return {lines, cuda::kRowSpan<T>, finish};
    }
#endif
    return {lines, kFewLeaves, finish};
  }

  template <Trivial T, Trivial Out>
  void run(const Pass<T, Acc, Out>& pass) const {
#ifdef __CUDACC__
    if (pass.span > kFewLeaves) return cuda::reduceRowPieces(*launch.gpu, pass, op);
    if (launch.gpu != nullptr)
      return cuda::forEachStep<Acc, 1>(*launch.gpu, pass.pieces(), op, pass);
#endif
    cpu::reducePieces(pass, op);
  }

  template <Trivial T>
  Lines<Acc> shorten(const Lines<T>& lines, Acc* results) const {
    const Pass<T, Acc, Acc> pass = passOver(lines, Finish<Acc, Acc>{{}, results});
    run(pass);
    return {results, lines.count, pass.piecesPerLine(), lines.areRows};
  }
};

template <Trivial T, Trivial Acc, Trivial Out, class Op>
struct RowsKernel {
  Prefix<Acc> init;
  Op op;
  std::size_t rowLength;

  [[nodiscard]] UserCode userCode() const { return userCodeOf<T, Acc, Out>(std::tie(), op); }

  void operator()(const Launch& launch) const {
    LineReducer<Acc, Op>{launch, op}(
        Lines<T>{reinterpret_cast<const T*>(launch.operands[0].data), launch.items.size(),
                 rowLength, true},
        Finish<Acc, Out>{init, reinterpret_cast<Out*>(launch.operands[1].data)});
  }
};

template <Trivial T, Trivial Acc, Trivial Out, class Op>
struct ColumnsKernel {
  Prefix<Acc> init;
  Op op;
  std::size_t rowLength;

  [[nodiscard]] UserCode userCode() const { return userCodeOf<T, Acc, Out>(std::tie(), op); }

  void operator()(const Launch& launch) const {
    const LineReducer<Acc, Op> reduce{launch, op};
    if (launch.subtrees == nullptr) {
      return reduce(columnsOf(launch, launch.items),
                    Finish<Acc, Out>{init, reinterpret_cast<Out*>(launch.result)});
    }
    auto* const values = reinterpret_cast<Acc*>(launch.subtrees);
    forEachSubtree(launch.items, launch.total, [&](Range subtree, std::size_t k) {
      reduce(columnsOf(launch, subtree), Finish<Acc, Acc>{{}, values + k * rowLength});
    });
  }

  [[nodiscard]] Lines<T> columnsOf(const Launch& launch, Range rows) const {
    const T* const first = reinterpret_cast<const T*>(launch.operands[0].data);
    return {first + (rows.begin - launch.items.begin) * rowLength, rowLength, rows.size(), false};
  }
};

/// A grid whose items of work are rows.
template <Operable Out, class Acc, class Op, AnyGrid Grid>
Operand rowsToReduce(const Grid& grid) {
  if constexpr (AccumulatorCheck<Acc, Op, ValueOf<Grid>>::value) checkResult<Acc, Out>();
  Operand operand = operandOf(grid);
  operand.itemLength = rowLengthOf(operand.shape);
  return operand;
}

template <Operable Out, AnyGrid Grid, class Init, class Op>
void reduceEachRow(const Out& out, const Grid& grid, const Init& init, Op op) {
  using Given = Accumulation<ValueOf<Out>, Init, Op>;
  using Acc = typename Given::Acc;
  using Used = typename Given::Op;
  Operand operands[] = {rowsToReduce<Out, Acc, Used>(grid), outputOf(out)};
  operands[1].shape = {};
  runMap({"reduceRows", operands, kHasGpuCode},
         RowsKernel<ValueOf<Grid>, Acc, ValueOf<Out>, Used>{
             Prefix<Acc>::of(Given::init(init)), Given::op(std::move(op)), operands[0].itemLength});
}

template <Operable Out, AnyGrid Grid, class Init, class Op>
void reduceEachColumn(const Out& out, const Grid& grid, const Init& init, Op op) {
  using Given = Accumulation<ValueOf<Out>, Init, Op>;
  using Acc = typename Given::Acc;
  using Used = typename Given::Op;
  const Operand rows = rowsToReduce<Out, Acc, Used>(grid);
  const std::size_t width = rows.itemLength;
  const WholeOperand results(width);
  const Operand operands[] = {rows, outputOf(out, Mode::combine, results)};
  const ColumnsKernel<ValueOf<Grid>, Acc, ValueOf<Out>, Used> reduce{
      Prefix<Acc>::of(Given::init(init)), Given::op(std::move(op)), width};
  const CombineKernel<Acc, ValueOf<Out>, Used> combine{reduce.init, reduce.op, width};
  runReduction({"reduceColumns", operands, kHasGpuCode}, combine.after(reduce));
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[y]` = `reduce(grid.rows(y, 1), init, op)`, bit for bit, for each index of the first
/// axis. It accumulates as `mapReduceInto` does. Work follows the grid. Transfers and errors are as
/// in `map`.
template <detail::Writable Out, detail::GridOrBox Grid, class Init, class Op = Plus>
void reduceRows(Out&& out, const Grid& grid, const Init& init, Op op = {}) {
  detail::writeUnboxed("reduceRows", out, [&](const auto& dense) {
    detail::reduceEachRow(dense, detail::unboxed("reduceRows", grid), init, std::move(op));
  });
}

/// Queues the reduction along the first axis: `out` has one element for each element of a row.
/// The bits do not depend on the distribution. Otherwise as `reduceRows`.
template <detail::Writable Out, detail::GridOrBox Grid, class Init, class Op = Plus>
void reduceColumns(Out&& out, const Grid& grid, const Init& init, Op op = {}) {
  detail::writeUnboxed("reduceColumns", out, [&](const auto& dense) {
    detail::reduceEachColumn(dense, detail::unboxed("reduceColumns", grid), init, std::move(op));
  });
}

/// @cond
MIRRORED_DETAIL_USAGE(reduceRows, (out, grid, init, op));
MIRRORED_DETAIL_USAGE(reduceColumns, (out, grid, init, op));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
