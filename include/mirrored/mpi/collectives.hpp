#pragma once

#include <functional>

#include "mirrored/mpi/communicator.hpp"
#include "mirrored/runtime/partition.hpp"

// The untyped core of the distributed containers.

namespace mirrored::detail {

/// Stands for a root where every rank is one.
inline constexpr int kEveryRank = -1;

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
  std::size_t inputs = 0;  ///< A hash of the inputs that read from other ranks.
};

/// Runs `prepare`, and waits for all ranks to have done so. If it threw on any of them, or their
/// signatures differ, all of them throw.
void agree(const Communicator& communicator, const Signature& signature,
           const std::function<void()>& prepare);

/// Throws `std::invalid_argument` unless there is such a rank.
void checkRank(const char* operation, const Communicator& communicator, int rank);

/// Throws unless this rank's part has the right size, and no open view stands in the way of
/// `whole.mode`.
void checkLocalPart(const char* operation, const Operand& whole);
/// Throws `std::invalid_argument` unless two operands agree in size and shape.
void checkSameExtents(const char* operation, const Operand& a, const Operand& b);

/// Sends each rank its `part` of the root's `all`, and blocks for that.
void scatterParts(const Operand& whole, const void* all, void* part, int root);
/// The reverse, to one rank or to `kEveryRank`.
void gatherParts(const Operand& whole, const void* part, void* all, int root);

}  // namespace mirrored::detail
