#pragma once

#include "runtime/mirror/host_copy.hpp"
#include "trace/waste_finder.hpp"

namespace mirrored::detail {

/// Follows one array for the diagnostics, and changes none of its state. With `MIRRORED_CHECK` it
/// watches the host's bytes wherever writing them is not allowed. Under AddressSanitizer it poisons
/// those that are stale. In a trace it reports needless uploads. Otherwise its members do nothing.
class Observer {
 public:
  /// `mirror` has its context, storage and label already.
  explicit Observer(Mirror& mirror);

  /// The host is ready for an access to `range`.
  void noteHostAccess(Range range, Access access);
  /// A host write of `range` has been recorded.
  void noteHostWrite(Range range);
  /// The marks on these blocks have been collected.
  void noteMarks(std::span<const Range> blocks);
  /// All of `range`, which the host holds, is about to be recorded as written because of `culprit`.
  void noteWholesaleWrite(Range range, Waste culprit);
  /// The elements from `first` on, which the host holds, are about to move within its memory.
  void noteHostShift(std::size_t first);
  /// A device write of `range` has been recorded.
  void noteDeviceWrite(Range range);
  /// A transfer within the array has been queued.
  void noteTransfer(const Transfer& transfer);
  /// `range` is about to be evicted from `device`.
  void noteEviction(Range range, Memory device);
  /// Several devices are about to read all of `range`, through `whole()`.
  void noteWholeRead(Range range, Holders readers);
  /// The elements from `first` on are about to be dropped.
  void noteTruncation(std::size_t first);
  /// Whether `noteWholesaleWrite` does anything.
  [[nodiscard]] bool findsWaste() const { return waste_ != nullptr; }

  /// Remembers the host's bytes in `range` wherever writing them is not allowed. It blocks for
  /// downloads of them.
  void watch(Range range);
  void unwatch(Range range) {
    if (watched_) watched_.make().forget(range);
  }
  /// Forgets all watched bytes, whose memory is about to move.
  void unwatchAll() { watched_.reset(); }
  [[nodiscard]] bool isWatching() const { return watched_ && !watched_->empty(); }
  /// The watched elements of `range` that have changed. Each is returned only once.
  std::vector<Range> takeStrayWrites(Range range);
  /// The watched elements of `range` that have changed while an upload may still be reading them.
  Range writtenUnderUpload(Range range);

  /// Makes it an error to touch what the host lacks of `range`.
  void poisonStale(Range range) const;
  /// Lets the host touch `range` again.
  void unpoison(Range range) const;

 private:
  [[nodiscard]] const Storage& storage() const;
  [[nodiscard]] const Validity& validity() const;
  [[nodiscard]] HostCopy& host() const;

  Mirror& mirror_;
  Lazy<Snapshot> watched_;
  std::unique_ptr<WasteFinder> waste_;  // null unless the process is traced
};

}  // namespace mirrored::detail
