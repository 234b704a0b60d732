#pragma once

#include "mirrored/algorithms/cpu/select.hpp"
#include "mirrored/algorithms/selection.hpp"
#include "mirrored/algorithms/stored.hpp"
#include "mirrored/skeletons/reduce.hpp"
#include "mirrored/skeletons/scan.hpp"
#ifdef __CUDACC__
#include "mirrored/algorithms/cuda/select.cuh"
#endif

namespace mirrored {

namespace detail {

/// A source that is copied, unless that takes no arithmetic: then it need not be looked into.
template <Trivial Out, Source S>
auto unlessOnlyCopied(const S& source) {
  if constexpr (kIsStored<S> && std::same_as<std::remove_cvref_t<ArgumentOf<S>>, Out>) {
    return std::tie();
  } else {
    return std::tie(source);
  }
}

/// The type that copying from a source to an `Out` computes: none, unless it converts.
template <Source S, Trivial Out>
using Converted =
    std::conditional_t<std::same_as<std::remove_cvref_t<ArgumentOf<S>>, Out>, std::tuple<>, Out>;

inline namespace MIRRORED_DETAIL_COMPILER {

/// The first pass of a selection: it keeps the elements for which `pred` gives `Keeps`.
template <bool Keeps, class Pred, Source S>
struct PickKernel {
  Pred pred;
  S source;
  Tiling tiling;

  [[nodiscard]] UserCode userCode() const { return userCodeOf(std::tie(source), pred); }

  void operator()(const Launch& launch) const {
    const S tested = placeBehind(source, launch.operands + PassOperands::kInput);
    auto* const picks = reinterpret_cast<PickWord*>(launch.operands[PassOperands::kPicks].data);
    auto* const counts = reinterpret_cast<std::size_t*>(launch.operands[PassOperands::kEnds].data);
    for (const TileRun& run : tiling.runsOf(launch.items)) {
#ifdef __CUDACC__
      if (launch.gpu != nullptr) {
        cuda::pickTiles<Keeps>(*launch.gpu, run, pred, tested, picks, counts);
        continue;
      }
#endif
      cpu::pickTiles<Keeps>(run, pred, tested, picks, counts);
    }
  }
};

/// The second pass of a selection.
template <Trivial Out, Source S>
struct CopyPickedKernel {
  S source;
  Tiling tiling;

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<Converted<S, Out>>(unlessOnlyCopied<Out>(source));
  }

  void operator()(const Launch& launch) const {
    const Placed* const marker = launch.operands + PassOperands::kInput;
    const Placed& kept = marker[1 + kOperandsOf<S>];
    if (kept.items.empty()) return;
    const S in = placeBehind(source, marker);
    const PickedTiles<Out> tiles{
        reinterpret_cast<const PickWord*>(launch.operands[PassOperands::kPicks].data),
        reinterpret_cast<const std::size_t*>(launch.operands[PassOperands::kEnds].data),
        kept.items.begin, reinterpret_cast<Out*>(kept.data)};
    for (const TileRun& run : tiling.runsOf(launch.items)) {
#ifdef __CUDACC__
      if (launch.gpu != nullptr) {
        cuda::copyPicked(*launch.gpu, run, in, tiles);
        continue;
      }
#endif
      cpu::copyPicked(run, in, tiles);
    }
  }
};

/// A whole selection, as a reduction of one item whose result is the number that it keeps.
template <bool Keeps, bool TestsItself, Trivial Out, class Pred, Source In, Source Tested>
struct SelectKernel {
  Pred pred;
  In in;
  Tested tested;

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<Converted<In, Out>>(
        std::tuple_cat(std::tie(tested), unlessOnlyCopied<Out>(in)), pred);
  }

  void operator()(const Launch& launch) const {
    const Placed& output = launch.operands[OneKernelOperands::kOutput];
    const Placed* const marker = launch.operands + OneKernelOperands::kCopied;
    const In copied = placeBehind(in, marker);
    const Tested placed = placeBehind(tested, marker + 1 + kOperandsOf<In>);
    auto* const out = reinterpret_cast<Out*>(output.data);
    auto* const positions =
        reinterpret_cast<std::size_t*>(launch.operands[OneKernelOperands::kPositions].data);
    auto* const kept = reinterpret_cast<std::size_t*>(launch.result);
#ifdef __CUDACC__
    if (launch.gpu != nullptr)
      return cuda::select<Keeps, TestsItself>(*launch.gpu, output.items.size(), pred, placed,
                                              copied, out, positions, kept);
#endif
    *kept = cpu::select<Keeps>(output.items.size(), pred, placed, copied,
                               std::span(out, output.items.size()), positions);
  }
};

/// Runs a job of one item, and blocks for the number that its kernel gives as its result.
template <std::invocable<const Launch&> Kernel>
std::size_t runCounting(const Job& job, const Kernel& kernel) {
  std::size_t count = 0;
  // With one item there is nothing to combine.
  runReduction(job, {kernel, kernel, sizeof(count), true, numberFormatOf<std::size_t>()}, &count);
  return count;
}

/// `SelectionSteps::scan`. It is a template so that only files that select compile its kernels.
template <std::unsigned_integral Count>
void scanCounts(const char* name, const Slice<Count>& counts) {
  scan<false>(name, counts, counts, Prefix<Count>(), Plus());
}

/// `SelectionSteps::read`. A kernel that posts the value to the host is quicker than a download.
template <std::unsigned_integral Count>
Count readCount(const char* name, const Slice<const Count>& one) {
  return reduceToHost<Count>(name, 0, Plus(), Identity(), one);
}

/// Refuses a predicate that cannot test an `Argument`.
template <class Pred, class Argument>
constexpr bool checkPredicate() {
  if constexpr (FunctionCheck<Pred, Argument>::value) {
    constexpr bool kGivesTruth = std::is_constructible_v<bool, ResultOf<Pred, Argument>>;
    static_assert(kGivesTruth, "mirrored: the predicate's result must convert to bool");
    return kGivesTruth;
  } else {
    return false;
  }
}

/// Selects the elements for which `pred` gives `Keeps`, for `out`, which holds `T`s. `TestsItself`
/// says that `tested` is `in`, and `Lists` that the positions are wanted too.
template <bool Keeps, bool TestsItself, bool Lists, Element T, class Pred, Input In, Input Tested>
Selected selectInto(const char* name, Storage& out, Pred pred, const In& in, const Tested& tested) {
  Operands<kOperandsOf<SourceOf<In>, SourceOf<Tested>>> inputs;
  const auto [copied, judged] = [&] {
    if constexpr (TestsItself) {
      const auto only = addAlone(inputs, in);
      return std::tuple(only, only);
    } else {
      return addInputs(inputs, 0, in, tested);
    }
  }();
  const SelectKernel<Keeps, TestsItself, T, Pred, SourceOf<In>, SourceOf<Tested>> all{
      std::move(pred), copied, judged};
  const auto pick = [&](const Job& job, const Tiling& tiling) {
    runMap(job, PickKernel<Keeps, Pred, SourceOf<Tested>>{all.pred, all.tested, tiling});
  };
  const auto copy = [&](const Job& job, const Tiling& tiling) {
    runMap(job, CopyPickedKernel<T, SourceOf<In>>{all.in, tiling});
  };
  const auto selectAll = [&](const Job& job) { return runCounting(job, all); };
  SelectionSteps steps{std::cref(pick),      std::cref(copy),         {},
                       std::cref(selectAll), scanCounts<std::size_t>, readCount<std::size_t>};
  if constexpr (Lists) {
    steps.copyPositions = [](const Job& job, const Tiling& tiling) {
      runMap(job, CopyPickedKernel<std::size_t, Counter>{{}, tiling});
    };
  }
  return runSelection({name, inputs.from(), kHasGpuCode}, kOperandsOf<SourceOf<In>>, out, steps);
}

/// Replaces the contents of `out` as `selectInto` says, and returns its size.
template <bool Keeps, bool TestsItself, Element T, class Pred, LocalInput In, LocalInput Tested>
std::size_t select(const char* name, MirroredVector<T>& out, Pred pred, const In& in,
                   const Tested& tested) {
  constexpr bool kConverts = std::is_convertible_v<ItemOf<In>, T>;
  static_assert(kConverts, "mirrored: the input's elements must convert to the output's");
  if constexpr (checkPredicate<Pred, ArgumentOf<SourceOf<Tested>>>() && kConverts) {
    Storage& storage = ownStorageOf(out);
    const Selected kept =
        selectInto<Keeps, TestsItself, false, T>(name, storage, std::move(pred), in, tested);
    assignDraft(storage, *kept.draft, name);
  }
  return out.size();
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Replaces the contents of `out` by each `in[i]` for which `pred(tested[i])` holds, in order, and
/// returns its new size. It blocks for that size.
///
/// Work follows the first input that is a container. Each kept element stays on the device that had
/// it. An input may be `out` or a slice of it. Pointers and iterators into `out` become invalid.
/// Errors are as in `map`, and leave `out` as it was.
template <detail::Element T, class Pred, detail::LocalInput In, detail::LocalInput Tested>
std::size_t copyIf(MirroredVector<T>& out, Pred pred, const In& in, const Tested& tested) {
  return detail::select<true, false>("copyIf", out, std::move(pred), in, tested);
}

/// `copyIf` of the elements that themselves pass `pred`.
template <detail::Element T, class Pred, detail::LocalInput In>
std::size_t copyIf(MirroredVector<T>& out, Pred pred, const In& in) {
  return detail::select<true, true>("copyIf", out, std::move(pred), in, in);
}

/// Removes the elements of `v` that pass `pred`, and returns its new size. The others keep their
/// order. Otherwise as `copyIf`.
template <detail::Element T, class Pred>
std::size_t removeIf(MirroredVector<T>& v, Pred pred) {
  return detail::select<false, true>("removeIf", v, std::move(pred), v, v);
}

/// @cond
MIRRORED_DETAIL_USAGE(copyIf, (vector, pred, in, tested));
MIRRORED_DETAIL_USAGE(removeIf, (vector, pred));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
