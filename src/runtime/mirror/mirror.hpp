#pragma once

#include "coherence/directory.hpp"
#include "runtime/mirror/device_copies.hpp"
#include "runtime/mirror/memo.hpp"
#include "runtime/mirror/observer.hpp"
#include "runtime/mirror/open_views.hpp"
#include "runtime/splitter.hpp"

namespace mirrored::detail {

/// Elements that all have the same holders.
struct HeldRun {
  Range range;
  Holders holders;
};

/// One array, in all the memories of its context: the front for its `Directory`, `HostCopy`,
/// `DeviceCopies` and `Observer`. Only these members change the directory. Each keeps the other
/// three in step with it, which builds with assertions then check.
///
/// The caller holds the context's lock, and has checked the open views. No member releases it.
class Mirror {
 public:
  /// `runtime` owns nothing in the mirror that a context holds itself.
  Mirror(std::shared_ptr<Runtime> runtime, std::size_t elementSize);
  ~Mirror();

  Storage& storage() { return storage_; }
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] std::size_t size() const { return storage_.size; }
  [[nodiscard]] std::size_t capacity() const { return storage_.capacity; }
  [[nodiscard]] std::size_t elementSize() const { return storage_.elementSize; }
  [[nodiscard]] Range bytesOf(Range range) const { return range.scaled(elementSize()); }

  [[nodiscard]] const Label& label() const;
  void setLabel(Label label);
  [[nodiscard]] const WorkLayout& workLayout() const { return *workLayout_; }
  void setWorkLayout(WorkLayout layout);
  HostCopy& host() { return host_; }
  DeviceCopies& devices() { return devices_; }
  Observer& observer() { return observer_; }
  OpenViews& views() { return views_; }
  Memo& memo() { return memo_.make(); }
  /// Has its transfers counted by `partialResultStats`, as it holds none of the user's elements.
  void countAsPartialResults() { holdsPartialResults_ = true; }

  /// Where each element is current. Until `collectHostWrites`, it lacks the writes that were made
  /// through `v[i]` and raw pointers.
  [[nodiscard]] const Validity& validity() const { return directory_.validity(); }
  /// A number that will have changed if anything writes `range` from now on.
  std::uint64_t writeCount(Range range);

  /// Gives the elements host memory, unless they have some. Throws `OutOfMemory`.
  void allocateHost();
  /// Queues the transfers that make `range` current in `to`, which must have room for it.
  void fetch(Range range, Memory to);
  /// The same for sorted `runs`, of which there are some.
  void fetchRuns(std::span<const Range> runs, Memory to);
  /// Gives the host, which has memory, the values of `range` that a kernel has forwarded, if it
  /// lacks them all.
  void takeForwarded(Range range);
  /// Records that the host, which is ready for it, may make an access to `range`.
  void recordHostAccess(Range range, Access access);
  void recordHostWrite(Range range);
  /// Records the writes to `range` that were made through `v[i]` and raw pointers.
  void collectHostWrites(Range range);
  /// With `MIRRORED_CHECK`, throws `AccessConflict` if a pointer that was kept too long wrote
  /// `range`.
  void checkKeptPointers(Range range, const char* operation) {
    if (observer_.isWatching()) reportStrayWrites(range, operation);
  }

  /// For `DeviceAccess`: ends the host's conflicting leave to use `range`, collects its writes,
  /// and fetches what `device` will read. The range must have room there.
  void prepareForDevice(Range range, Access access, Memory device, const char* operation) {
    if (!directory_.isSettled(range, access, device))
      prepareUnsettled(range, access, device, operation);
  }
  /// For `DeviceAccess`: queued work writes `range` on `device`, and other copies are stale.
  void recordDeviceWrite(Range range, Memory device) {
    if (directory_.isSettled(range, Access::write, device)) return directory_.recordSettledWrite();
    recordUnsettledWrite(range, device);
  }
  /// For `DeviceAccess`: queued work repeats on `device` a write that has just been recorded.
  void recordReplica(Range range, Memory device);
  /// Queues the download of what only `device` has of `range`, which it then no longer holds.
  void giveUp(Memory device, Range range);
  /// The same, and frees what lies wholly in `range`.
  void release(Memory device, Range range);
  /// Releases an allocation that is not held. It collects no host write, since another thread may
  /// be making one.
  void evict(Allocation& allocation);
  /// The elements that an allocation counts as holding, but that a launch batch failed to write.
  [[nodiscard]] std::vector<Range> lostIn(Allocation& allocation) const;
  /// Has its device no longer hold those of them that another memory has.
  void dropLostCopies(Allocation& allocation);

  /// Drops the elements from `first` on, and every pointer to them.
  void truncate(std::size_t first);
  /// Sets a larger size within the capacity. New elements are zeros, unless they were written.
  void grow(std::size_t size) { storage_.size = size; }
  /// Changes the capacity as `HostCopy::moveTo` does, after which the caller copies what the host
  /// holds. Device memory stays where it is.
  HostMemory moveTo(Room room);
  /// Sets a size within the capacity, and replaces the elements from `first` on by `arrivals`,
  /// which the caller moves there within each of their holders. What they leave out is zeros.
  void recordShift(std::size_t first, std::size_t size, std::span<const HeldRun> arrivals);
  /// Takes the contents and device memory of `source`, which is left empty. `room` is needed if
  /// they exceed the capacity, or if `source` had host memory, which it must then bring. Returns
  /// the host memory that `room` replaces.
  HostMemory takeContents(Mirror& source, std::optional<Room> room);
  /// As `Directory::recordOverwrite` and `recordCopy`, for copies from another mirror.
  void recordOverwrite(const Transfer& copy);
  void recordCopy(const Transfer& copy);

 private:
  void prepareUnsettled(Range range, Access access, Memory device, const char* operation);
  void recordUnsettledWrite(Range range, Memory device);
  void run(const Exchange& exchange);
  void count(const Transfer& transfer);
  std::vector<Range> collectMarks(Range range);
  void refresh(Range range, Memory device);
  void reportStrayWrites(Range range, const char* operation);
  void checkInvariants(Range changed) const;

  // Programs have many small arrays, so what those do not use takes only a pointer.
  std::shared_ptr<Runtime> runtime_;  // first, so that the context outlives the memory below
  Storage storage_;
  std::unique_ptr<Label> label_;  // null until it has a name, unless the process is traced
  Lazy<WorkLayout> workLayout_;
  Directory directory_;
  HostCopy host_{storage_};
  [[no_unique_address]] DeviceCopies devices_{*this};
  bool holdsPartialResults_ = false;
  Observer observer_{*this};
  OpenViews views_;
  Lazy<Memo> memo_;
};

}  // namespace mirrored::detail
