#include <cstring>

#include "block_job.hpp"
#include "messages.hpp"

namespace mirrored::detail {
namespace {

/// The bytes of a rank's block, among those of the whole.
Range bytesOfBlock(const Operand& whole, int rank) {
  const Layout layout = layoutOf(whole);
  return layout.rowsOf(rank, mpiTeamOf(whole).comm->size)
      .scaled(layout.rowLength * whole.storage->elementSize);
}

// A container may be scattered from its own block.
void moveBytes(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) std::memmove(to, from, bytes);
}

}  // namespace

void checkBlock(const char* operation, const Operand& whole) {
  const BlockJob block({operation, {&whole, 1}, false});
  checkAccess(operation, block.operands.front());
}

void scatterBlocks(const Operand& whole, const void* all, void* block, int root) {
  const OwnComm& comm = *mpiTeamOf(whole).comm;
  const Range own = bytesOfBlock(whole, comm.rank);
  Messages messages(comm);
  if (comm.rank == root) {
    const auto* const bytes = static_cast<const std::byte*>(all);
    for (int rank = 0; rank < comm.size; ++rank) {
      const Range theirs = bytesOfBlock(whole, rank);
      if (rank != root) messages.send(rank, bytes + theirs.begin, theirs.size());
    }
    moveBytes(block, bytes + own.begin, own.size());
  } else {
    messages.receive(root, static_cast<std::byte*>(block), own.size());
  }
  messages.finish();
}

void gatherBlocks(const Operand& whole, const void* block, void* all, int root) {
  const OwnComm& comm = *mpiTeamOf(whole).comm;
  const int collector = root == kEveryRank ? 0 : root;
  const Range own = bytesOfBlock(whole, comm.rank);
  auto* const bytes = static_cast<std::byte*>(all);
  Messages messages(comm);
  if (comm.rank == collector) {
    for (int rank = 0; rank < comm.size; ++rank) {
      const Range theirs = bytesOfBlock(whole, rank);
      if (rank != collector) messages.receive(rank, bytes + theirs.begin, theirs.size());
    }
    moveBytes(bytes + own.begin, block, own.size());
  } else {
    messages.send(collector, static_cast<const std::byte*>(block), own.size());
  }
  messages.finish();
  if (root != kEveryRank) return;
  forEachPiece(whole.range.size() * whole.storage->elementSize, [&](std::size_t offset, int count) {
    checkMpi(MPI_Bcast(bytes + offset, count, MPI_BYTE, collector, comm.handle), "MPI_Bcast");
  });
}

}  // namespace mirrored::detail
