#pragma once

#include "runtime/patterns/integers.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {

/// What an index names, in elements of the array that it points into: one run that is read in
/// place, and the ghosts outside it, which are packed.
struct Ghosts {
  Range near;
  Packing packing;
  std::shared_ptr<Storage> table;  ///< The `GhostRun`s; null if there are none.
};

/// An index, and the array that it points into.
struct GhostSearch {
  const Integers& index;
  const IndexSteps& steps;
  Range hull;            ///< Of the indices.
  std::size_t width;     ///< The elements that one index names.
  std::size_t rowBytes;  ///< Their size.
  /// The indices that are to be near. Otherwise those are the longest stretch that is dense.
  std::optional<Range> near{};
};

/// Works out the ghosts where `index.worker` is, and blocks for that. Dense blocks are taken whole.
/// Time and traffic follow the number of indices, not the size of the hull.
Ghosts findGhosts(const GhostSearch& search);

/// About the bytes that it costs to pack a row of `rowBytes` alone: itself, and its place in lists.
constexpr std::size_t bytesToPack(std::size_t rowBytes) {
  return rowBytes + sizeof(std::size_t) + sizeof(GhostRun);
}

}  // namespace mirrored::detail
