#pragma once

#include "mirrored/algorithms/key_runs.hpp"
#include "mirrored/algorithms/order.hpp"
#include "mirrored/algorithms/select.hpp"
#include "mirrored/skeletons/reduce_grid.hpp"
#include "mirrored/skeletons/reduce_segments.hpp"
#ifdef __CUDACC__
#include "mirrored/algorithms/cuda/runs.cuh"
#endif

// Finds the runs of equal keys, and reduces the values of each as a segment.

namespace mirrored::detail {

/// The source that `addWithPrevious` makes. It gives each position's key, or with a function
/// `Equal` whether that begins a run. The added end does, and has the last key.
template <Source Keys, class Equal = Identity>
struct AfterPrevious {
  static constexpr Traits kTraits{.operands = kOperandsOf<BehindMarker<Keys>>};

  Keys keys;
  Equal f;
  std::size_t skipped = 0;  ///< 1 if the launch has the key before its first position.
  std::size_t last = 0;     ///< The last of the keys that it has.

  MIRRORED_DETAIL_INLINE MIRRORED_FN decltype(auto) operator[](std::size_t i) const {
    const std::size_t own = i + skipped;
    if constexpr (std::same_as<Equal, Identity>) {
      return keys[lesser(own, last)];
    } else {
      const bool isEqual =
          static_cast<bool>(f(keys[own == 0 ? 0 : own - 1], keys[lesser(own, last)]));
      return !isEqual || own - 1 >= last;
    }
  }

  [[nodiscard]] auto parts() const { return std::tie(keys); }
  [[nodiscard]] AfterPrevious at(const Placed* placed, std::size_t first) const {
    return {placeBehind(keys, placed), f, first - placed->items.begin, placed->items.size() - 1};
  }
};

/// The input that has that source.
template <Input Keys, class Equal = Identity>
struct AfterPreviousInput {
  const char* name;
  const Keys& keys;
  Equal equal;
  bool addsEnd;

  AfterPrevious<SourceOf<Keys>, Equal> addTo(OperandList& list) const {
    const std::size_t first = list.size();
    const SourceOf<Keys> source = addAlone(list, keys);
    addWithPrevious(list, name, first, addsEnd);
    return {source, equal};
  }
};

/// The values of rows of `width`, one column after another.
template <Trivial T>
struct ByColumns {
  const T* data;
  std::size_t rows;
  std::size_t width;
  Divisor byRows{rows};

  MIRRORED_DETAIL_INLINE MIRRORED_FN const T& operator[](std::size_t k) const {
    const std::size_t column = byRows.into(k);
    return data[(k - column * rows) * width + column];
  }
  [[nodiscard]] ByColumns at(const Placed* /*placed*/, std::size_t /*first*/) const {
    return *this;
  }
};

/// Segments of rows, as a segment of values for each of their columns.
template <Trivial T>
struct ColumnSegments {
  using Rows = SegmentsOf<Elements<T>, Elements<std::size_t>>;

  Rows rows;
  std::size_t width;
  Divisor byWidth{width};
  ByColumns<T> values{rows.values.data, rows.held.size(), width};
  Range held = rows.held.scaled(width);

  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Range rangeOf(std::size_t i) const {
    const std::size_t segment = byWidth.into(i);
    return rows.rangeOf(segment).shifted((i - segment * width) * values.rows);
  }
  [[nodiscard]] std::size_t valuesBefore(std::size_t i) const {
    const std::size_t column = i % width;
    return rows.valuesBefore(i / width) * width + (column == 0 ? 0 : column * rangeOf(i).size());
  }
  Range operator[](std::size_t i) const { return rangeOf(i); }
  [[nodiscard]] ColumnSegments at(const Placed* placed, std::size_t first) const {
    return {rows.at(placed, first), width};
  }
  [[nodiscard]] auto parts() const { return std::tie(rows); }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// The one pass, as a reduction of one item whose result is the number of runs.
template <Trivial Key, Trivial Acc, class Op, Source Keys, Source Values>
struct AllRunsKernel {
  Op op;
  Keys keys;
  Values values;

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<Key, Acc>(std::tie(keys, values), op);
  }

  void operator()(const Launch& launch) const {
    const RunOutputs<Key, Acc> out(launch.operands);
    const Placed* const marker = launch.operands + out.kOperands;
    const std::size_t count = marker->items.size();
    const Keys ownKeys = placeBehind(keys, marker);
    const Values ownValues = values.at(marker + 1 + kOperandsOf<Keys>, 0);
    auto* const total = reinterpret_cast<std::size_t*>(launch.result);
#ifdef __CUDACC__
    if (launch.gpu != nullptr)
      return cuda::reduceRuns(*launch.gpu, count, op, ownKeys, ownValues, out, total);
#endif
    *total =
        cpu::select<true>(count, Identity(), AfterPrevious<Keys, Equal>{ownKeys, {}, 0, count - 1},
                          ownKeys, std::span(out.keys, out.capacity), out.offsets);
    if (*total > out.capacity) return;
    out.offsets[*total] = count;
    cpu::reduceSegments(
        *total, Finish<Acc, Acc>{{}, out.values}, op,
        SegmentsOf<Values, Elements<std::size_t>>{ownValues, {out.offsets}, {0, count}});
  }
};

/// `RunSteps::findRuns`, for an array of `Key`s.
template <Element Key, Input Keys>
Selected findRuns(const char* name, Storage& out, const Keys& keys) {
  return selectInto<true, false, true, Key>(name, out, Identity(),
                                            AfterPreviousInput<Keys>{name, keys, {}, true},
                                            AfterPreviousInput<Keys, Equal>{name, keys, {}, true});
}

/// The steps that give `Key`s and `Acc`s. They refer to `op` and to the inputs, whose `sources` are
/// those of the job that the steps are used for.
template <Element Key, Element Acc, class Op, Input Keys, Input Values>
RunSteps runStepsFor(const char* name, const Op& op, const Keys& keys, const Values& values,
                     [[maybe_unused]] const std::tuple<SourceOf<Keys>, SourceOf<Values>>& sources) {
  RunSteps steps{[&, name](Storage& out) { return findRuns<Key>(name, out, keys); },
                 [&, name](const Selected& runs, const std::shared_ptr<Storage>& out) {
                   reduceEachSegment(name, sliceOf<Acc>(out), Prefix<Acc>(), op, values,
                                     sliceOf<const std::size_t>(runs.positions), runs.shares);
                 }};
  // Larger ones would not fit in a tile, or in registers, where keys are copied.
  if constexpr (sizeof(Acc) <= 8 && sizeof(ItemOf<Keys>) <= 16 && Trivial<ItemOf<Keys>> &&
                !MoveOnly<ItemOf<Keys>> && !MoveOnly<Key>) {
    steps.reduceAll = [&op, sources](const Job& job) {
      return runCounting(job, AllRunsKernel<Key, Acc, Op, SourceOf<Keys>, SourceOf<Values>>{
                                  op, std::get<0>(sources), std::get<1>(sources)});
    };
  }
  return steps;
}

/// `ColumnsKernel`, for rows behind a marker.
template <Trivial Acc, class Op>
struct LongRunKernel : ColumnsKernel<Acc, Acc, Acc, Op> {
  void operator()(Launch launch) const {
    ++launch.operands;
    ColumnsKernel<Acc, Acc, Acc, Op>::operator()(launch);
  }
};

/// `RunSteps::reduceEach`, column by column, for two arrays each of whose elements is a row of
/// `Acc`s.
template <Element Acc, class Op>
void reduceRunsOfRows(const char* name, const Selected& runs, Storage& out, const Op& op,
                      Storage& rows) {
  const std::size_t width = rows.elementSize / sizeof(Acc);
  Operands<1 + kOperandsOf<typename ColumnSegments<Acc>::Rows>> list;
  list.add({&out, {0, out.size}, {}, Mode::write});
  const auto input = MakeSegments()(SimpleInput<Elements<Acc>>{{&rows, {0, rows.size}}, {}, {}},
                                    sliceOf<const std::size_t>(runs.positions));
  const SegmentsKernel<Acc, Acc, Op, ColumnSegments<Acc>> many{
      {}, op, {input.addTo(list), width}, width};
  const auto reduceOne = [&](const Job& job) {
    const LongRunKernel<Acc, Op> one{{{}, op, width}};
    const CombineKernel<Acc, Acc, Op> combine{{}, op, width};
    runReduction(job, combine.after(one));
  };
  runSegmentReduction({name, list.from(), kHasGpuCode},
                      {[&](const Job& job) { runMap(job, many); }, reduceOne}, runs.shares);
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
