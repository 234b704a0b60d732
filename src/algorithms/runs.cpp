#include "algorithms/runs.hpp"

#include "mirrored/device/message.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/patterns/nesting.hpp"

namespace mirrored::detail {
namespace {

/// Keys of which each position reads its own and the one before.
class WithPrevious final : public Nesting {
 public:
  using Nesting::Nesting;

  [[nodiscard]] Range innerOf(Range positions) const override {
    if (positions.empty()) return {};
    return {std::max<std::size_t>(positions.begin, 1) - 1, std::min(positions.end, innerCount())};
  }

 private:
  [[nodiscard]] Footprint spread() const override { return {1, 1}; }
  [[nodiscard]] bool letsInputLead() const override { return true; }
};

// The one pass is given room for this many times the runs that are expected.
constexpr std::size_t kRoomForExpected = 2;

/// One call of `reduceRunsOf`.
struct RunReduction {
  const AlgorithmCall& call;
  std::span<const Operand> inputs;
  Storage& keys;
  Storage& values;
  const RunSteps& steps;
  std::size_t count = checkSizes(call.jobOver(inputs));

  [[nodiscard]] ReducedRuns inTwoSteps() const {
    Selected runs = steps.findRuns(keys);
    const std::size_t found = std::max<std::size_t>(runs.draft->size, 1) - 1;
    const auto results = makeSizedDraft(values, found, call.name);
    if (found == 0) return {runs.draft, results};
    setSize(*runs.draft, found, call.name);
    --*std::find_if(runs.shares.rbegin(), runs.shares.rend(), std::identity());
    steps.reduceEach(runs, results);
    runs.draft->distribute(Distribution::weighted({runs.shares.begin(), runs.shares.end()}));
    return {runs.draft, results};
  }

  /// Gives nothing if `worker` has no room.
  [[nodiscard]] std::optional<ReducedRuns> inOnePass(Memory worker, std::size_t capacity) const {
    const std::size_t notes = capacity + 3 + std::min(capacity, count / kLongestShortRun);
    std::size_t bytes =
        capacity * (keys.elementSize + values.elementSize) + notes * sizeof(std::size_t);
    for (const Operand& input : inputs) {
      if (input.storage != nullptr)
        bytes += input.pattern->footprint(input).upTo(count) * input.storage->elementSize;
    }
    if (!call.mayHaveRoom(worker, bytes)) return {};
    ReducedRuns out{makeSizedDraft(keys, capacity, call.name),
                    makeSizedDraft(values, capacity, call.name)};
    const auto offsets = makeWorkingArray(call.runtime, "(positions)", sizeof(std::size_t), notes);
    std::vector operands{allOf(out.keys.get(), Mode::write), allOf(out.values.get(), Mode::write),
                         allOf(offsets.get(), Mode::write)};
    const InOneItem all(call.name, inputs);
    std::ranges::copy(all.operands(1), std::back_inserter(operands));
    std::size_t found = 0;
    try {
      found = steps.reduceAll(call.jobOver(operands, worker));
    } catch (const OutOfMemory&) {
      return {};
    }
    if (found > capacity) return inOnePass(worker, found);
    for (const auto& draft : {out.keys, out.values}) shortenDraft(*draft, found, call.name);
    distributeAs(*out.keys, {{{worker, {0, found}}}});
    return out;
  }
};

}  // namespace

void addWithPrevious(OperandList& list, const char* name, std::size_t firstKey, bool addsEnd) {
  const auto& keys = list.arena.make<WithPrevious>(name, list.from(firstKey));
  list.dropFrom(firstKey);
  const std::size_t count = keys.innerCount();
  keys.addBehindMarker(list, count + (addsEnd && count != 0 ? 1 : 0));
}

ReducedRuns reduceRunsOf(const AlgorithmCall& call, std::span<const Operand> inputs, Storage& keys,
                         Storage& values, std::size_t expected, const RunSteps& steps) {
  const RunReduction reduction{call, inputs, keys, values, steps};
  std::vector operands(inputs.begin(), inputs.end());
  operands.push_back(allOf(&keys));  // which work follows, if no input is a container
  const std::vector<Part> parts = call.partsOf(operands);
  std::optional<ReducedRuns> runs;
  if (steps.reduceAll && parts.size() == 1 && reduction.count != 0) {
    const std::size_t room = expected == 0 ? SIZE_MAX : kRoomForExpected * expected;
    runs = reduction.inOnePass(parts.front().device, std::min(room, reduction.count));
  }
  return runs ? *runs : reduction.inTwoSteps();
}

void runKeyedReduction(const Job& inputs, Storage& outKeys, Storage& outValues,
                       const RunSteps& steps) {
  refuseShared(inputs);
  if (&outKeys == &outValues) refuse(inputs.name, "the two outputs are the same vector");
  AlgorithmCall call(inputs, {{allOf(&outKeys, Mode::write), allOf(&outValues, Mode::write)}});
  call.run([&] {
    const ReducedRuns runs =
        reduceRunsOf(call, inputs.operands, outKeys, outValues, outKeys.size, steps);
    call.write([&] { assignDraft(outValues, *runs.values, inputs.name); });
    assignDraft(outKeys, *runs.keys, inputs.name);
  });
}

}  // namespace mirrored::detail
