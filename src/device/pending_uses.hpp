#pragma once

#include <memory>
#include <span>
#include <vector>

#include "coherence/range_map.hpp"
#include "device/stream.hpp"

namespace mirrored::detail {

/// The queued work that may still be using a piece of memory, and the writes to it that were lost.
class PendingUses {
 public:
  /// Records work that was first ordered after everything that it conflicts with.
  void add(Range range, Access access, const Fence& fence) {
    noteLosses();
    for (Use& old : uses_) {
      if (!old.isRepeatedBy(range, access, fence)) continue;
      old.fence = fence;
      return;
    }
    addNew(range, access, fence);
  }
  /// The same for scattered work, on sorted `ranges` and nothing between them.
  void add(std::span<const Range> ranges, Access access, const Fence& fence);

  /// Records that all of `range` has new values, whatever was lost there.
  void noteOverwritten(Range range) {
    if (lost_) lost_->assign(range, false);
  }

  /// The parts of `range` that lost work should have written.
  [[nodiscard]] std::vector<Range> lostWithin(Range range);

  /// Makes `stream` wait for the work that conflicts with an access. Throws `DeviceError` if that
  /// would read what lost work should have written.
  void orderBefore(Stream& stream, Range range, Access access) {
    noteLosses();
    if (lost_ && reads(access)) checkNoneLost(range);
    for (const Use& use : uses_) {
      if (!use.fence.isOn(stream)) return orderAfterOthers(stream, range, access);
    }
  }
  /// Appends the ends of the unfinished work that conflicts with an access.
  void collectConflicts(Range range, Access access, std::vector<Fence>& fences);
  /// Whether all the work that conflicts with an access has finished.
  [[nodiscard]] bool isFreeFor(Range range, Access access);

  /// The sorted indices within `range` at which unfinished writes end that can be awaited alone.
  [[nodiscard]] std::vector<std::size_t> endsOfWrites(Range range) const;

  /// Blocks until all the work is done or has failed.
  void waitForAll() noexcept;

 private:
  struct Use {
    Range hull;
    Access access;
    Fence fence;
    std::vector<Range> scattered;  // empty if the whole hull is used

    [[nodiscard]] bool conflictsWith(Range range, Access other) const;
    [[nodiscard]] bool isRepeatedBy(Range range, Access other, const Fence& later) const {
      return access == other && hull == range && later.follows(fence) && scattered.empty();
    }
  };

  void noteLosses() {
    if (losses_ != Stream::losses()) [[unlikely]]
      collectLosses();
  }
  void collectLosses();
  void checkNoneLost(Range range) const;
  void addNew(Range range, Access access, const Fence& fence);
  void orderAfterOthers(Stream& stream, Range range, Access access);
  void append(Use use);
  void compact();

  static constexpr std::size_t kFewUses = 64;  // room for the chunks of an overlapped job

  std::vector<Use> uses_;
  std::size_t compactAt_ = kFewUses;
  std::size_t losses_ = 0;                // those of all streams, when `uses_` was last searched
  std::unique_ptr<RangeMap<bool>> lost_;  // null if nothing ever was
};

}  // namespace mirrored::detail
