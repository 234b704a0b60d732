#pragma once

#include "mirrored/algorithms/steps.hpp"

// The untyped side of `lowerBound`.

namespace mirrored::detail {

/// The positions of the operands in a search's job, whose items are the needles.
struct SearchOperands {
  enum : std::uint8_t {
    kOutput,
    kEarlier,  ///< What to add to each place. The call's own job has no array here.
    kSorted,   ///< Every item is given all of it. Places count from its `Placed::items`.
    kNeedles,
  };
};

/// What is known of a search only where it is compiled.
struct SearchSteps {
  Step<> search;
  std::size_t mostInOutput = SIZE_MAX;
  /// Set if the needles are `indices` and the keys are rising integers: how many of all the indices
  /// are not above the key at an address.
  std::size_t (*indicesUpTo)(const std::byte*) = nullptr;
};

/// Runs such a job, at once or for one slab of the sorted array after another. Throws
/// `std::invalid_argument` if that has more elements than `steps.mostInOutput`.
void runSearch(const Job& job, const SearchSteps& steps);

}  // namespace mirrored::detail
