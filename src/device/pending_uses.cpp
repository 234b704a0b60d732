#include "device/pending_uses.hpp"

#include <algorithm>

#include "coherence/range_list.hpp"
#include "device/error_codes.hpp"
#include "device/quietly.hpp"

namespace mirrored::detail {

bool PendingUses::Use::conflictsWith(Range range, Access other) const {
  if (!(writes(access) || writes(other)) || !hull.overlaps(range)) return false;
  if (scattered.empty()) return true;
  return std::ranges::upper_bound(scattered, range.begin, {}, &Range::end)->overlaps(range);
}

void PendingUses::addNew(Range range, Access access, const Fence& fence) {
  std::erase_if(uses_, [&](const Use& old) {
    return range.contains(old.hull) &&
           (writes(access) || (!writes(old.access) && fence.follows(old.fence)));
  });
  append({range, access, fence, {}});
}

void PendingUses::add(std::span<const Range> ranges, Access access, const Fence& fence) {
  if (ranges.size() == 1) {
    add(ranges.front(), access, fence);
  } else {
    append({hullOf(ranges), access, fence, {ranges.begin(), ranges.end()}});
  }
}

void PendingUses::checkNoneLost(Range range) const {
  if (lost_->allOf(range, [](Range, bool isLost) { return !isLost; })) return;
  throw deviceError(ErrorCode::unknown, "LaunchBatch", "some of the elements ", range,
                    " have no value, because the work that should have written them could not be "
                    "issued; write them again");
}

void PendingUses::orderAfterOthers(Stream& stream, Range range, Access access) {
  std::erase_if(uses_, [&](const Use& use) {
    return !use.fence.isOn(stream) && use.conflictsWith(range, access) && use.fence.reached();
  });
  for (Use& use : uses_) {
    if (use.conflictsWith(range, access)) stream.waitFor(use.fence);
  }
}

void PendingUses::collectConflicts(Range range, Access access, std::vector<Fence>& fences) {
  if (isFreeFor(range, access)) return;
  for (const Use& use : uses_) {
    if (use.conflictsWith(range, access)) fences.push_back(use.fence);
  }
}

bool PendingUses::isFreeFor(Range range, Access access) {
  noteLosses();
  const auto conflicts = [&](const Use& use) { return use.conflictsWith(range, access); };
  std::erase_if(uses_, [&](const Use& use) { return conflicts(use) && use.fence.reached(); });
  return std::ranges::none_of(uses_, conflicts);
}

std::vector<std::size_t> PendingUses::endsOfWrites(Range range) const {
  std::vector<std::size_t> ends;
  for (const Use& use : uses_) {
    const bool endsWithin = range.begin < use.hull.end && use.hull.end < range.end;
    if (endsWithin && writes(use.access) && use.fence.isExact() && !use.fence.reached())
      ends.push_back(use.hull.end);
  }
  std::ranges::sort(ends);
  return ends;
}

std::vector<Range> PendingUses::lostWithin(Range range) {
  noteLosses();
  std::vector<Range> lost;
  if (!lost_) return lost;
  lost_->forEach(range, [&](Range run, bool isLost) {
    if (isLost) lost.push_back(run);
  });
  return lost;
}

void PendingUses::waitForAll() noexcept {
  for (const Use& use : uses_) quietly([&] { use.fence.wait(); });
  uses_.clear();
}

// A lane that loses work is drained, so nothing need be ordered after a lost use.
void PendingUses::collectLosses() {
  losses_ = Stream::losses();
  for (const Use& use : uses_) {
    if (!writes(use.access) || !use.fence.isLost()) continue;
    if (!lost_) lost_ = std::make_unique<RangeMap<bool>>();
    lost_->assign(use.hull, true);
  }
  std::erase_if(uses_, [](const Use& use) { return use.fence.isLost(); });
}

void PendingUses::append(Use use) {
  noteLosses();
  uses_.push_back(std::move(use));
  if (uses_.size() >= compactAt_) compact();
}

// Keeps the list short. Where too much is unfinished, the uses on one stream become one, which
// can only make a later access wait longer.
void PendingUses::compact() {
  std::erase_if(uses_, [](const Use& use) { return use.fence.reached(); });
  if (uses_.size() >= kFewUses) {
    std::vector<Use> merged;
    merged.reserve(uses_.size());
    for (Use& use : uses_) {
      const auto earlier = std::ranges::find_if(merged, [&](const Use& old) {
        return writes(old.access) == writes(use.access) && use.fence.follows(old.fence);
      });
      if (earlier == merged.end()) {
        merged.push_back(std::move(use));
      } else {
        *earlier = {earlier->hull.hull(use.hull), use.access, use.fence, {}};
      }
    }
    uses_ = std::move(merged);
  }
  compactAt_ = std::max(kFewUses, 2 * uses_.size());
}

}  // namespace mirrored::detail
