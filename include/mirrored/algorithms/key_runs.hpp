#pragma once

#include "mirrored/algorithms/selection.hpp"
#include "mirrored/algorithms/steps.hpp"
#include "mirrored/containers/element.hpp"
#include "mirrored/runtime/operand_list.hpp"

// The untyped side of the algorithms on runs of equal keys. A selection finds the first key of each
// run and its position, and those are the offsets of segments. Where one device does everything,
// and has room, the two steps are one.

namespace mirrored::detail {

/// Puts the operands from `firstKey` behind a marker, such that each position also reads the key
/// before it. With `addsEnd`, keys that are not empty get one more position.
void addWithPrevious(OperandList& list, const char* name, std::size_t firstKey, bool addsEnd);

/// Longer runs are listed by the one pass, and reduced after it.
inline constexpr std::size_t kLongestShortRun = 64;

/// What the one pass writes, if there are at most `capacity` runs. These are the first operands of
/// its job; the keys and values follow, behind one marker.
template <Element Key, Element Acc>
struct RunOutputs {
  static constexpr std::size_t kOperands = 3;

  explicit RunOutputs(const Placed* placed)
      : capacity(placed[0].items.size()),
        keys(reinterpret_cast<Key*>(placed[0].data)),
        values(reinterpret_cast<Acc*>(placed[1].data)),
        offsets(reinterpret_cast<std::size_t*>(placed[2].data)),
        fit(offsets + capacity + 1),
        longRuns(fit + 1) {}

  std::size_t capacity;
  Key* keys;
  Acc* values;
  std::size_t* offsets;   ///< Only those of the long runs need be written.
  std::size_t* fit;       ///< Whether there was room.
  std::size_t* longRuns;  ///< Their number, and then each of them.
};

/// The steps that reduce runs.
struct RunSteps {
  /// Blocks for the first keys, as a draft of an array, and their positions. Both have the end that
  /// `addWithPrevious` adds.
  std::function<Selected(Storage&)> findRuns;
  /// Queues the reduction of each run into an array.
  std::function<void(const Selected&, const std::shared_ptr<Storage>&)> reduceEach;
  /// Runs the job of the one pass, and blocks for the number of runs. Not all types have it.
  std::function<std::size_t(const Job&)> reduceAll{};
};

/// Replaces the contents of both outputs. The operands of `inputs` are those of the keys and of the
/// values.
void runKeyedReduction(const Job& inputs, Storage& outKeys, Storage& outValues,
                       const RunSteps& steps);

}  // namespace mirrored::detail
