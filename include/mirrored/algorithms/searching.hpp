#pragma once

#include "mirrored/algorithms/steps.hpp"

// The untyped side of `lowerBound`.

namespace mirrored::detail {

/// The positions of the operands in a search's job, whose items are the needles.
struct SearchOperands {
  enum : std::uint8_t {
    kOutput,
    kEarlier,  ///< What to add to each place. The call's own job has no array here.
    kSorted,   ///< Every item is given all of it.
    kNeedles,
  };
};

/// Runs such a job, at once or for one slab of the sorted array after another. Throws
/// `std::invalid_argument` if that has more elements than `mostInOutput`.
void runSearch(const Job& job, std::size_t mostInOutput, const Step<>& search);

}  // namespace mirrored::detail
