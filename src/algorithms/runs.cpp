#include "algorithms/algorithm_call.hpp"
#include "mirrored/algorithms/key_runs.hpp"
#include "mirrored/runtime/resizing.hpp"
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

}  // namespace

void addWithPrevious(OperandList& list, const char* name, std::size_t firstKey, bool addsEnd) {
  const auto& keys = list.keep(std::make_shared<WithPrevious>(name, list.takeFrom(firstKey)));
  const std::size_t count = keys.innerCount();
  for (const Operand& operand : keys.operands(count + (addsEnd && count != 0 ? 1 : 0)))
    list.add(operand);
}

void dropEnd(Selected& runs, const char* name) {
  if (runs.draft->size == 0) return;
  setSize(*runs.draft, runs.draft->size - 1, name);
  --*std::find_if(runs.shares.rbegin(), runs.shares.rend(), std::identity());
}

void runKeyedReduction(const Job& inputs, Storage& outKeys, Storage& outValues,
                       const KeyedSteps& steps) {
  countOfLocal(inputs);
  const Operand outputs[] = {allOf(&outKeys, Mode::write), allOf(&outValues, Mode::write)};
  if (&outKeys == &outValues) refuse(inputs.name, "the two outputs are the same vector");
  AlgorithmCall call(inputs, outputs);
  call.run([&] {
    const Selected runs = steps.findRuns();
    const auto values = makeDraft(outValues, runs.draft->size, inputs.name);
    setSize(*values, runs.draft->size, inputs.name);
    if (values->size != 0) steps.reduceRuns(runs, values);
    call.write([&] { assignDraft(outValues, *values, inputs.name); });
    assignDraft(outKeys, *runs.draft, inputs.name);
  });
}

}  // namespace mirrored::detail
