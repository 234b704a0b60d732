#pragma once

#include "mirrored/algorithms/bin_inputs.hpp"
#include "mirrored/algorithms/binning.hpp"
#include "mirrored/algorithms/runs.hpp"
#include "mirrored/algorithms/search.hpp"
#include "mirrored/algorithms/sort_kernels.hpp"

// The kernels behind `PairSteps`.

namespace mirrored::detail {

/// Copies one value into its pair, and with the first of a pair makes the key.
template <std::copy_constructible Inputs>
struct MakePair {
  Inputs inputs;
  KeyLayout layout;
  std::size_t firstItem;
  AnyKeys keys;
  typename Inputs::Value* values;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    const auto entry = inputs[i];
    new (values + i) typename Inputs::Value(entry.value);
    if (inputs.columnOf(i) != 0 || !inputs.admits(entry.bin)) return;
    const std::size_t item = inputs.itemOf(i);
    keys.set(item, (firstItem + item) >> layout.blockBits << layout.binBits | entry.bin);
  }
};

/// Drops the lowest bits of the block in one key.
struct JoinBlock {
  AnyKeys keys;
  int binBits;
  int droppedBits;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    const std::size_t block = keys[i] >> binBits;
    keys.set(i, keys[i] - ((block - (block >> droppedBits)) << binBits));
  }
};

/// Starts one element of the output.
template <Trivial Acc, Trivial Out>
struct StartElement {
  Outcome<Acc, Out> outcome;
  Out* out;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    outcome.empty(out + i);
  }
};

/// Combines one value into its bin.
template <Trivial Acc, Trivial Out>
struct DeliverValue {
  Outcome<Acc, Out> outcome;
  Out* out;
  AnyKeys keys;
  const Acc* values;
  std::size_t firstBin;
  std::size_t width;
  Divisor byWidth{width};

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN void operator()(const Op& op, std::size_t i) const {
    const std::size_t pair = byWidth.into(i);
    outcome(op, out + ((keys[pair] - firstBin - pair) * width + i), values[i]);
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

template <std::copy_constructible Inputs>
struct MakePairsKernel {
  Inputs inputs;
  KeyLayout layout;

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<typename Inputs::Value>(inputs.parts());
  }

  void operator()(const Launch& launch) const {
    const Placed* const outputs = launch.operands + Inputs::kOutputs;
    forEachStep<int, kLightSteps>(
        launch, launch.items.size() * inputs.width, Identity(),
        MakePair<Inputs>{inputs.at(launch),
                         layout,
                         launch.items.begin,
                         {outputs[0].data, layout.isWide},
                         reinterpret_cast<typename Inputs::Value*>(outputs[1].data)});
  }
};

template <Trivial Acc, Trivial Out, class Op>
struct DeliveryKernel {
  Outcome<Acc, Out> outcome;
  Op op;
  std::size_t width;
  std::size_t firstBin;
  bool hasWideKeys;

  [[nodiscard]] UserCode userCode() const { return userCodeOf<Acc, Out>(std::tie(), op); }

  void operator()(const Launch& launch) const {
    const Placed* const all = launch.operands;
    auto* const out = reinterpret_cast<Out*>(all[0].data);
    if (outcome.init.present)
      forEachStep<int, kLightSteps>(launch, all[0].items.size(), Identity(),
                                    StartElement<Acc, Out>{outcome, out});
    if (all[1].items.empty()) return;
    forEachStep<Acc, kLightSteps>(launch, all[1].items.size() * width, op,
                                  DeliverValue<Acc, Out>{outcome,
                                                         out,
                                                         {all[1].data, hasWideKeys},
                                                         reinterpret_cast<const Acc*>(all[2].data),
                                                         firstBin,
                                                         width});
  }
};

/// The steps for keys of one width. They refer to `op`.
template <std::unsigned_integral Key, bool InRows, Trivial Acc, class Op>
KeySteps keyStepsFor(const char* name, const Op& op) {
  const auto withRunSteps = [&op, name](const std::shared_ptr<Storage>& keyArray,
                                        const std::shared_ptr<Storage>& values,
                                        const std::function<void(const RunSteps&)>& use) {
    const auto keys = sliceOf<const Key>(keyArray);
    if constexpr (InRows) {
      use({[&](Storage& out) { return findRuns<Key>(name, out, keys); },
           [&](const Selected& runs, const std::shared_ptr<Storage>& out) {
             reduceRunsOfRows<Acc>(name, runs, *out, op, *values);
           }});
    } else {
      use(runStepsFor<Key, Acc>(name, op, keys, sliceOf<const Acc>(values), {}));
    }
  };
  return {sortStepsFor<Key, std::conditional_t<InRows, void, Acc>>(Ascending()), withRunSteps,
          [](const Job& job) {
            runMap(job, SearchKernel<std::size_t, Key, Elements<std::size_t>, Ascending>{});
          }};
}

/// `PairSteps::joinBlocks`. It is a template so that only files that need it compile its kernel.
template <std::same_as<JoinBlock> Join>
void joinBlocks(const Job& job, KeyLayout layout, int droppedBits) {
  runMap(job, [=](const Launch& launch) {
    forEachStep<int, kLightSteps>(
        launch, launch.items.size(), Identity(),
        Join{{launch.operands->data, layout.isWide}, layout.binBits, droppedBits});
  });
}

/// The steps refer to the arguments.
template <bool InRows, std::copy_constructible Inputs, Trivial Acc, Trivial Out, class Op>
PairSteps pairStepsFor(const char* name, const Inputs& inputs, const Outcome<Acc, Out>& outcome,
                       const Op& op) {
  return {[&](const Job& job, KeyLayout layout) {
            runMap(job, MakePairsKernel<Inputs>{inputs, layout});
          },
          keyStepsFor<std::uint32_t, InRows, Acc>(name, op),
          keyStepsFor<std::uint64_t, InRows, Acc>(name, op), joinBlocks<JoinBlock>,
          [&](const Job& job, std::size_t firstBin, bool hasWideKeys) {
            runMap(job,
                   DeliveryKernel<Acc, Out, Op>{outcome, op, inputs.width, firstBin, hasWideKeys});
          }};
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
