#pragma once

#include "mirrored/coherence/short_list.hpp"
#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {

/// Elements of a mirror that some work will use on one device.
struct Need {
  Mirror* mirror = nullptr;  ///< May be null if `range` is empty.
  Memory device = 0;
  Range range{};
  Access access = Access::read;
  /// The stream that will do the work. If it is null, whatever does the work orders itself.
  Stream* stream = nullptr;
  Range welcome{};         ///< As in `Reservation`.
  Lane lane = Lane::work;  ///< Where to allocate.
  bool isReplica = false;  ///< Whether the work repeats a write that is committed before it.
  /// If there are any, the work uses only these sorted runs of `range`, and writes them.
  std::span<const Range> written{};
};

/// The one transaction by which work on devices gets at mirrors. Add the needs, open it, queue the
/// work, and commit each need. It holds their memory for as long as it lives.
///
/// Opening does each step for all needs before the next step: reserve memory, collect the host's
/// writes and fetch what is stale, order the streams. So nothing is evicted once a copy is queued,
/// and no input is overwritten before every device has it. A failure before `commit` changes no
/// value. The caller holds the context's lock, and has checked the open views.
class DeviceAccess {
 public:
  /// With up to this many needs, it allocates nothing.
  static constexpr std::size_t kUsualNeeds = 48;

  /// `operation` names the user's call in errors.
  explicit DeviceAccess(const char* operation) : operation_(operation) {}

  /// Adds a need, which may be adjusted until the next is added. Their numbers count from 0.
  Need& add(const Need& need) { return entries_.emplace_back(need).need; }

  /// The first step alone: gives each need one allocation, evicting what no need uses. Returns
  /// false if some need has no room.
  bool tryReserve();
  /// As `tryReserve`, but throws `OutOfMemory` if there is no room.
  void reserve();
  /// All the steps, after which the work may be queued. Returns false if some need has no room.
  bool tryOpen();
  /// As `tryOpen`, but throws `OutOfMemory` if there is no room.
  void open();

  [[nodiscard]] std::size_t needCount() const { return entries_.size(); }
  [[nodiscard]] const Need& need(std::size_t number) const { return entries_[number].need; }
  /// The address of a reserved need's first element; null if it has none.
  [[nodiscard]] std::byte* data(std::size_t number) const {
    const auto& [need, hold] = entries_[number];
    return hold ? hold->at(need.range.begin) : nullptr;
  }

  /// New memory for an open need whose work writes all of it, or null if that cannot be had for
  /// free. The work may read the old memory, which the new replaces when the need is committed.
  std::byte* tryRenew(std::size_t number);

  /// Records that queued work, which ends at `done`, reads or writes a need.
  void commit(std::size_t number, const Fence& done);
  /// The same for work that is yet to be queued. The caller gets the hold, and adds the fence to
  /// the allocation's uses.
  Hold commitUnfinished(std::size_t number);

 private:
  struct Entry {
    explicit Entry(const Need& need) : need(need) {}

    Need need;
    Hold hold;
  };

  bool holdWhatHasRoom();
  [[noreturn]] void throwNoRoom() const;
  [[nodiscard]] std::size_t bytesLackingBeside(const Need& need) const;
  [[nodiscard]] Reservation reservationFor(const Need& need) const;

  const char* operation_;
  ShortList<Entry, kUsualNeeds> entries_;
  std::vector<std::pair<std::size_t, Hold>> successors_;  // from `tryRenew`, by the needs' numbers
};

}  // namespace mirrored::detail
