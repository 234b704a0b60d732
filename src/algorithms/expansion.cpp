#include "mirrored/algorithms/expansion.hpp"

#include "algorithms/algorithm_call.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/indirect.hpp"
#include "mirrored/runtime/resizing.hpp"

namespace mirrored::detail {

namespace {

ChosenSummary summarise(const char* operation, const ExpansionSteps& steps) try {
  return steps.summarise();
} catch (const std::out_of_range& error) {
  throw std::out_of_range(
      message(operation, "a chosen segment cannot be looked up (", error.what(), ')'));
}

}  // namespace

void runExpansion(const Job& call, Storage& out, const ExpansionSteps& steps) {
  const Operand output = allOf(&out, Mode::write);
  refuseOverlap(call.name, output, call.operands.first(2));
  AlgorithmCall(call, {&output, 1}).run([&] {
    const auto [total, bad, hasBad] = summarise(call.name, steps);
    if (hasBad) {
      throw std::out_of_range(message(call.name, "a chosen segment has the offsets ",
                                      textOfIndex(bad.begin, steps.hasSignedOffsets), " and ",
                                      textOfIndex(bad.end, steps.hasSignedOffsets),
                                      ", which decrease or are out of range for ",
                                      call.operands.front().range.size(), " elements"));
    }
    const std::shared_ptr<Storage> draft = makeSizedDraft(out, total, call.name);
    draft->distribute(out.distribution());
    if (total != 0) steps.copy(draft);
    assignDraft(out, *draft, call.name);
  });
}

}  // namespace mirrored::detail
