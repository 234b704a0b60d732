#pragma once

#include "mirrored/algorithms/bin_inputs.hpp"
#include "mirrored/algorithms/binning.hpp"
#include "mirrored/algorithms/cpu/tally.hpp"
#include "mirrored/algorithms/exact_sum.hpp"
#ifdef __CUDACC__
#include "mirrored/algorithms/cuda/tally.cuh"
#endif

// The kernels behind `TableSteps`.

namespace mirrored::detail {

/// The code under which `Op` combines `Acc`s; `void` if there is none.
template <class Acc, class Op>
constexpr auto codeFor() {
  constexpr bool kIsInteger = std::integral<Acc> && !std::same_as<Acc, bool> && sizeof(Acc) <= 8;
  if constexpr (OneOf<Acc, float, double> && Adds<Op, Acc>) {
    return std::type_identity<ExactSum<Acc>>();
  } else if constexpr (kIsInteger && Adds<Op, Acc>) {
    return std::type_identity<IntegerCode<Acc, Plus>>();
  } else if constexpr (kIsInteger && OneOf<Op, Min, Max>) {
    return std::type_identity<IntegerCode<Acc, Op>>();
  } else {
    return std::type_identity<void>();
  }
}

/// Combines one word of a table into another table.
template <bool TakesMax, std::unsigned_integral Word>
struct FoldWord {
  Word* sum;
  const Word* other;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    sum[i] = combineWords<TakesMax>(sum[i], other[i]);
  }
};

/// Writes one element of the output from its words.
template <Trivial Acc, Trivial Out, std::copy_constructible Code>
struct ReadWords {
  Outcome<Acc, Out> outcome;
  Code code;
  Out* out;
  const typename Code::Word* words;
  std::size_t planeLength;
  Span<const std::size_t> worstIndices;
  std::size_t binCount;

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN void operator()(const Op& op, std::size_t i) const {
    for (const std::size_t worst : worstIndices) {
      if (worst >= binCount) return;
    }
    const Prefix<Acc> all = code.read(words + i, planeLength);
    all.present ? outcome(op, out + i, all.slot.value) : outcome.empty(out + i);
  }
};

/// How an awaited tally ends: its table becomes the output.
template <Trivial Acc, Trivial Out, std::copy_constructible Code, class Op>
struct Conclusion {
  static constexpr bool kIsPossible = true;

  ReadWords<Acc, Out, Code> read;
  Op op;
  Receipt* receipt = nullptr;  ///< Null unless the tally is awaited.
  bool forwards = false;

  [[nodiscard]] Conclusion at(const Launch& launch, const Placed& out) const {
    Conclusion pointed = *this;
    pointed.read.out = reinterpret_cast<Out*>(out.data);
    pointed.receipt = reinterpret_cast<Receipt*>(launch.result);
    pointed.forwards = launch.forwardsOutput;
    return pointed;
  }
  /// Writes one element of the output.
  MIRRORED_FN void write(const typename Code::Word* table, std::size_t i) const {
    ReadWords<Acc, Out, Code> own = read;
    own.words = table;
    own(op, i);
    if (forwards) writePosts(receipt->values + i * postsFor(sizeof(Out)), read.out[i]);
  }
};

/// That of a tally that is never awaited.
struct NoConclusion {
  static constexpr bool kIsPossible = false;

  [[nodiscard]] static NoConclusion at(const Launch& /*launch*/, const Placed& /*out*/) {
    return {};
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

template <std::copy_constructible Inputs, std::copy_constructible Code,
          std::copy_constructible Ending>
struct TallyKernel {
  Addends<Inputs, Code> addends;
  Ending ending;

  [[nodiscard]] UserCode userCode() const { return userCodeOf(addends.inputs.parts()); }

  void operator()(const Launch& launch) const {
    const Addends<Inputs, Code> placed{addends.inputs.at(launch), addends.code, addends.window};
    const Placed& output = launch.operands[Inputs::kOutputs];
    const std::span table(reinterpret_cast<typename Code::Word*>(output.data), output.items.size());
    const std::size_t count = launch.items.size() * placed.inputs.width;
    const Ending end = ending.at(launch, output);
#ifdef __CUDACC__
    if (launch.gpu != nullptr) return cuda::tally(launch, count, placed, table, end);
#endif
    if constexpr (Ending::kIsPossible) {
      if (end.receipt != nullptr) return cpu::tallyAndConclude(count, placed, end);
    }
    cpu::tally(count, placed, table);
  }
};

/// `TableSteps::fold`.
template <bool TakesMax, std::unsigned_integral Word>
void foldTables(const Job& job) {
  runMap(job, [](const Launch& launch) {
    const Placed* const all = launch.operands;
    forEachStep<int>(launch, all[0].items.size(), Identity(),
                     FoldWord<TakesMax, Word>{reinterpret_cast<Word*>(all[0].data),
                                              reinterpret_cast<const Word*>(all[1].data)});
  });
}

/// The steps for a code, which they share and refer to.
template <std::copy_constructible Code, std::copy_constructible Inputs, Trivial Acc, Trivial Out,
          class Op>
TableSteps tableStepsFor(Code& code, const Inputs& inputs, const Outcome<Acc, Out>& outcome,
                         const Op& op) {
  using Word = typename Code::Word;
  constexpr bool kMayBeAwaited = std::integral<Acc>;
  const auto countPlanes = [&]([[maybe_unused]] const Job& job,
                               [[maybe_unused]] std::size_t count) {
    if constexpr (std::floating_point<Acc>)
      code = Code(reduceJob<Magnitudes, typename Code::Survey>(job, inputs.values), count);
    return code.planeCount();
  };
  const auto tally = [&](const Job& job, Range window) {
    if constexpr (kMayBeAwaited) {
      using Ending = Conclusion<Acc, Out, Code, Op>;
      runMap(job, TallyKernel<Inputs, Code, Ending>{
                      {inputs, code, window}, {{outcome, code, nullptr, nullptr, 0, {}, 0}, op}});
    } else {
      runMap(job, TallyKernel<Inputs, Code, NoConclusion>{{inputs, code, window}, {}});
    }
  };
  const auto finish = [&](const Job& job, std::size_t first, std::size_t planeLength) {
    runMap(job, [=, binCount = inputs.binCount](const Launch& launch) {
      const Placed* const all = launch.operands;
      forEachStep<Acc>(launch, all[0].items.size(), op,
                       ReadWords<Acc, Out, Code>{
                           outcome,
                           code,
                           reinterpret_cast<Out*>(all[0].data),
                           reinterpret_cast<const Word*>(all[1].data) + first,
                           planeLength,
                           {reinterpret_cast<const std::size_t*>(all[2].data), all[2].items.size()},
                           binCount});
    });
  };
  return {sizeof(Word), Code::kTakesMax, Code::kMostValues,
          countPlanes,  tally,           foldTables<Code::kTakesMax, Word>,
          finish,       kMayBeAwaited};
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
