#pragma once

#include <functional>

#include "mirrored/mpi/communicator.hpp"

// The untyped core of the distributed containers.

namespace mirrored::detail {

/// Stands for a root where every rank is one.
inline constexpr int kEveryRank = -1;

/// How a container is cut into blocks: between rows, which in a vector are single elements.
struct Layout {
  std::size_t rows = 0;
  std::size_t rowLength = 1;

  [[nodiscard]] Range rowsOf(int rank, int ranks) const {
    return evenShare(rows, static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks));
  }
};

/// What all ranks must have in common in a collective call.
struct Signature {
  const char* name;
  std::size_t size;
  Shape shape;
  std::size_t elementSize;
  std::size_t radius = 0;
  std::size_t partialBytes = 0;
  bool wraps = false;
  int root = kEveryRank;
};

/// Runs `prepare`, and waits for all ranks to have done so. If it threw on any of them, or their
/// signatures differ, all of them throw.
void agree(const Communicator& communicator, const Signature& signature,
           const std::function<void()>& prepare);

/// Throws `std::invalid_argument` unless there is such a rank.
void checkRank(const char* operation, const Communicator& communicator, int rank);

/// Throws unless this rank's block has the right size, and no open view keeps `whole.access` off.
void checkBlock(const char* operation, const Operand& whole);

/// Sends each rank its `block` of the root's `all`, and waits for that.
void scatterBlocks(const Operand& whole, const void* all, void* block, int root);
/// The reverse, to one rank or to `kEveryRank`.
void gatherBlocks(const Operand& whole, const void* block, void* all, int root);

}  // namespace mirrored::detail
