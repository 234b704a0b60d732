#pragma once

#include <map>

#include "coherence/planner.hpp"
#include "trace/tracer.hpp"

namespace mirrored::detail {

/// Finds the uploads of one container that could have been spared. It keeps a hash of each 64 KiB
/// that is marked changed wholesale, and so blames a call only for what did not change.
class WasteFinder {
 public:
  WasteFinder(const Tracer& tracer, const Label& label, std::size_t elementSize);

  /// Before `range`, which needed no upload, is marked changed by `culprit`.
  void noteMarked(const std::byte* host, Range range, Waste culprit);
  /// Before `insert` or `erase` moves the elements from `first` on. They get the blame for what has
  /// been marked, and for uploading what has only moved.
  void noteShift(const std::byte* host, std::size_t first);
  void noteEvicted(Range range, Memory device) {
    evicted_.update(range, [=](Holders devices) { return devices.with(device); });
  }
  /// After it, `range` needs an upload whether or not it was evicted.
  void noteHostWrite(Range range) { evicted_.assign(range, {}); }
  /// Before `range` gets values that the host has not made.
  void forget(Range range);
  /// Reports what of an upload is waste.
  void noteUpload(const std::byte* host, const Transfer& upload);
  /// Of `range`, which several devices read whole, `sent` elements go to them in all. That is waste
  /// where it is most of a large range, and has happened before.
  void noteSentWhole(Range range, std::size_t sent);

 private:
  struct Piece {
    std::size_t hash;
    Waste culprit;
    bool hasOnlyMoved = false;
  };

  [[nodiscard]] std::size_t hashOf(const std::byte* host, std::size_t piece) const;
  [[nodiscard]] Range piecesWithin(Range range) const;

  const Tracer& tracer_;
  const Label& label_;
  std::size_t elementSize_;
  std::size_t pieceLength_;
  std::map<std::size_t, Piece> pieces_;
  RangeMap<Holders> evicted_;
  bool wasSentWhole_ = false;
};

}  // namespace mirrored::detail
