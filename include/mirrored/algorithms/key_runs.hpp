#pragma once

#include "mirrored/algorithms/selection.hpp"
#include "mirrored/algorithms/steps.hpp"
#include "mirrored/runtime/operand_list.hpp"

// The untyped side of the algorithms on runs of equal keys. The runs of some keys are a `Selected`
// whose draft has the first key of each, and whose positions are their offsets.

namespace mirrored::detail {

/// Puts the operands from `firstKey` behind a marker, such that each position also reads the key
/// before it. With `addsEnd`, keys that are not empty get one more position.
void addWithPrevious(OperandList& list, const char* name, std::size_t firstKey, bool addsEnd);

/// Takes the position that `addsEnd` has added out of the keys and the shares of some runs.
void dropEnd(Selected& runs, const char* name);

/// The steps of `reduceByKey`.
struct KeyedSteps {
  /// Blocks for the runs, with their keys in a draft of the first output.
  std::function<Selected()> findRuns;
  /// Queues the reduction of each into an array.
  std::function<void(const Selected&, const std::shared_ptr<Storage>&)> reduceRuns;
};

/// Replaces the contents of both outputs.
void runKeyedReduction(const Job& inputs, Storage& outKeys, Storage& outValues,
                       const KeyedSteps& steps);

}  // namespace mirrored::detail
