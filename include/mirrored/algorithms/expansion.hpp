#pragma once

#include "mirrored/algorithms/steps.hpp"

// The untyped side of `expand`.

namespace mirrored::detail {

/// What there is to know of the chosen segments.
struct ChosenSummary {
  std::size_t total;  ///< Of their lengths.
  Range bad;          ///< The offsets of the first that decreases or overruns; else empty.
  bool hasBad;
};

/// The steps of an expansion.
struct ExpansionSteps {
  /// Finds each chosen segment's offsets, and blocks for their summary.
  std::function<ChosenSummary()> summarise;
  /// Queues the copying of the segments into a draft of the right size.
  std::function<void(const std::shared_ptr<Storage>&)> copy;
  bool hasSignedOffsets;
};

/// Replaces the contents of `out`, or leaves it as it was and throws. The operands of `call` are
/// the values, the offsets, and those of the input that chooses.
void runExpansion(const Job& call, Storage& out, const ExpansionSteps& steps);

}  // namespace mirrored::detail
