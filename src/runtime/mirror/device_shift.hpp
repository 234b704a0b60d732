#pragma once

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {

/// Replaces `removed` by `inserted` other elements, and moves all that follows to fit.
struct Splice {
  Range removed;
  std::size_t inserted = 0;
  std::size_t oldSize = 0;

  /// What each index of the tail gains. A loss wraps around.
  [[nodiscard]] std::size_t offset() const { return inserted - removed.size(); }
  [[nodiscard]] std::size_t newSize() const { return oldSize + offset(); }
  /// The old elements that move.
  [[nodiscard]] Range tail() const { return {removed.end, oldSize}; }
  /// The old elements that move or go.
  [[nodiscard]] Range affected() const { return {removed.begin, oldSize}; }
  [[nodiscard]] bool movesUp() const { return inserted > removed.size(); }
};

/// One device's part in a `Splice`: it moves what it holds within its own memory, in place
/// or else by way of a spare allocation. It changes no directory but to give values up, and
/// nothing that it holds of the affected elements is evicted while it lives. The caller holds the
/// context's lock.
class DeviceShift {
 public:
  /// Finds room where the values will go, and queues the download of those for which there is none.
  /// Changes no value. Throws `OutOfMemory`.
  DeviceShift(Mirror& mirror, Memory device, const Splice& splice, const char* operation);

  /// Whether the old values outlast a failure: it moves in place and alone, or has a copy of them
  /// all.
  [[nodiscard]] bool canBeUndone() const { return !spare_ || spare_->range.contains(hull_); }
  /// Queues the moves.
  void run();
  /// After a failure, has the device hold the old values again, or else none that another memory
  /// has. Queues nothing. Returns false if it is left with values that may have moved.
  bool undo();

 private:
  void holdAffected();
  void reserveTargets(const char* operation);
  [[nodiscard]] Allocation* findRoomInPlace() const;
  void allocateSpare();
  void moveChunk(Range chunk);

  Mirror& mirror_;
  const Memory device_;
  const Splice splice_;
  std::vector<Hold> holds_;
  std::vector<Range> held_;  // what the device holds of the affected elements
  Range hull_;               // of those
  Hold inPlace_;             // set if they move within it, in one pass
  Hold spare_;               // empty in that case, and if nothing moves
  bool hasOverwritten_ = false;
};

}  // namespace mirrored::detail
