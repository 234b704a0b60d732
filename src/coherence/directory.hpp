#pragma once

#include <cstdint>

#include "coherence/planner.hpp"
#include "mirrored/coherence/short_list.hpp"

namespace mirrored::detail {

/// Says which memories hold the current value of each element of one array. A new directory has
/// zeros at every index, and no element is ever without a holder. It moves no data: the caller
/// records a transfer or a write once the work behind it is queued.
class Directory {
 public:
  /// What the planner reads.
  [[nodiscard]] const Validity& validity() const { return validity_; }
  /// Grows with each write and each leave to write. While it stays the same, whatever was derived
  /// from the contents is still right.
  [[nodiscard]] std::uint64_t writeCount() const { return writeCount_; }

  /// The target of `transfer` has its ranges too. The source must have had them.
  void recordTransfer(const Transfer& transfer);
  /// `memory` has computed the current values of `range` too.
  void recordReplica(Range range, Memory memory);
  /// `memory` no longer has `range`. Some other memory must have all of it.
  void recordDrop(Range range, Memory memory);
  /// The host has new, zeroed memory, and so holds every range of zeros.
  void recordZeroedHost();

  /// `writer` alone has the new values of `range`.
  void recordWrite(Range range, Memory writer);
  /// The host may have written those parts of `range` that it holds.
  void recordPossibleHostWrite(Range range);
  /// `holders` alone have the new values of `range`, which have moved there within each memory.
  void recordArrival(Range range, Holders holders);
  /// `range` is all zeros again.
  void recordZeros(Range range);
  /// A copy from another array is about to overwrite its ranges in its target memory. That memory
  /// stays their holder only where there is no other.
  void recordOverwrite(const Transfer& copy);
  /// A copy from another array has replaced zeros, or joined another such copy that did.
  void recordCopy(const Transfer& copy);
  /// The array has taken over the memories of another, whose directory is left with zeros.
  void takeFrom(Directory& other);

  /// The host has been given leave for an access, and may go on with it unseen.
  void recordHostAccess(Access access);
  /// `device` is current over `range`, and the host has no leave that conflicts with `access`.
  void settle(Range range, Access access, Memory device);
  /// Whether the last `settle` for `device` covers this access, and nothing has been recorded since
  /// but the work of devices on other elements. The access then needs no preparation.
  [[nodiscard]] bool isSettled(Range range, Access access, Memory device) const {
    if (!settled_) return false;
    for (const Settled& settled : *settled_) {
      if (settled.device == device)
        return settled.range.contains(range) && (writes(settled.access) || !writes(access));
    }
    return false;
  }
  /// Counts a write that is settled, and so changes no holder.
  void recordSettledWrite() { ++writeCount_; }

 private:
  // Further devices go without, because recording a write must not fail for want of memory.
  static constexpr std::size_t kMostSettled = 8;

  struct Settled {
    Range range;
    Memory device = kHost;
    Access access = Access::read;
  };

  using SettledList = ShortList<Settled, kMostSettled>;

  /// `worker` is the device that has gained or written `range`, if that is all that has happened.
  template <std::regular_invocable<Holders> Change>
  void update(Range range, Change change, Memory worker = kHost);

  Validity validity_{Holders::only(kZeros)};
  std::unique_ptr<SettledList> settled_;  // at most one for each device; null until there is one
  std::uint64_t writeCount_ = 0;
};

}  // namespace mirrored::detail
