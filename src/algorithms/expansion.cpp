#include "mirrored/algorithms/expansion.hpp"

#include "algorithms/algorithm_call.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/indirect.hpp"
#include "mirrored/runtime/resizing.hpp"

namespace mirrored::detail {

void runExpansion(const Job& call, Storage& out, const ExpansionSteps& steps) {
  const Operand output = allOf(&out, Mode::write);
  refuseOverlap(call.name, output, call.operands.first(2));
  AlgorithmCall(call, {&output, 1}).run([&] {
    const auto [total, bad, hasBad] = steps.summarise();
    if (hasBad) {
      throw std::out_of_range(message(call.name, "a chosen segment has the offsets ",
                                      textOfIndex(bad.begin, steps.hasSignedOffsets), " and ",
                                      textOfIndex(bad.end, steps.hasSignedOffsets),
                                      ", which decrease or are out of range for ",
                                      call.operands.front().range.size(), " elements"));
    }
    const std::shared_ptr<Storage> draft = makeDraft(out, total, call.name);
    setSize(*draft, total, call.name);
    draft->distribute(out.distribution());
    if (total != 0) steps.copy(draft);
    assignDraft(out, *draft, call.name);
  });
}

}  // namespace mirrored::detail
