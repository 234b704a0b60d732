#pragma once

#include <optional>

#include "coherence/validity.hpp"
#include "runtime/mirror/block_writes.hpp"
#include "runtime/mirror/read_ahead.hpp"
#include "runtime/mirror/small_resizes.hpp"
#include "runtime/mirror/snapshot.hpp"
#include "runtime/runtime.hpp"

namespace mirrored::detail {

/// The host memory and block flags for a new capacity.
struct Room {
  std::size_t capacity;
  HostMemory memory;   ///< Empty if the host needs no copy yet.
  BlockTables tables;  ///< Null if no container will use the array.
};

/// The host's copy of one array: its memory, the flags that let `v[i]` use a block without the
/// lock, and the raw pointers that have been granted. It publishes these in the `Storage` that the
/// inline fast paths read. No flag is ever set on a block that the host lacks.
class HostCopy {
 public:
  explicit HostCopy(Storage& storage);
  HostCopy(const HostCopy&) = delete;
  HostCopy& operator=(const HostCopy&) = delete;
  /// Blocks until no queued copy uses the memory.
  ~HostCopy() {
    if (uses_) uses().waitForAll();
  }

  /// Whether the elements have host memory yet.
  [[nodiscard]] bool exists() const { return storage_.host != nullptr; }
  [[nodiscard]] std::byte* at(std::size_t index) const {
    return storage_.host + index * storage_.elementSize;
  }
  /// The memory that the library owns. It is empty if the elements are in the user's.
  HostMemory& memory() { return memory_; }
  /// The queued copies to and from the host.
  PendingUses& uses() { return uses_.make(); }
  /// Whether those that conflict with an access have all finished.
  [[nodiscard]] bool isFreeFor(Range range, Access access) {
    return !uses_ || uses().isFreeFor(range, access);
  }
  /// Appends the ends of those that have not.
  void collectConflicts(Range range, Access access, std::vector<Fence>& fences) {
    if (uses_) uses().collectConflicts(range, access, fences);
  }

  /// Allocates zeroed memory for the present capacity. Throws `OutOfMemory`.
  void allocate(Runtime& runtime);
  /// Takes the user's memory for the elements, and will neither pin nor free it.
  void useMemoryAt(std::byte* elements);
  /// Allocates the flags for a new capacity, and changes nothing. Throws `OutOfMemory`.
  [[nodiscard]] Room makeFlags(std::size_t capacity) const;
  /// The same with the memory too, if that is `needed` or exists now.
  [[nodiscard]] Room makeRoom(Runtime& runtime, std::size_t capacity, bool needed) const;
  /// Takes `room`, and ends all flags and grants. It copies no value. No queued copy may be using
  /// the old memory, which it returns.
  HostMemory moveTo(Room room);
  /// Hands over its memory, which no queued copy may be using.
  HostMemory giveUpMemory();

  /// The log2 of the elements in a block.
  [[nodiscard]] int shift() const { return blockShift(storage_.elementSize); }
  [[nodiscard]] std::size_t blockLength() const { return std::size_t{1} << shift(); }
  /// Lets `v[i]` read the blocks that lie wholly in `range`, which the host must hold.
  void allowReads(Range range) { flags_.setReadable(storage_, range); }
  /// Lets `v[i]` mark and write those blocks. No queued copy may be using them.
  void allowMarkedWrites(Range range) { writes_.allow(range, storage_.size); }
  /// Marks a block if that is allowed, after which the host may write it. It needs no lock.
  [[nodiscard]] bool tryMark(std::size_t block) const { return writes_.tryMark(block); }
  /// As in `BlockWrites`.
  [[nodiscard]] bool tryMarkScattered(std::size_t index) const {
    return writes_.tryMarkScattered(index);
  }
  /// Lets `v[i]` write a block, which has been marked or recorded, with no further mark.
  void allowPlainWrites(std::size_t block);
  /// Lets `v[i]` make an access to any element with no look at its block.
  void allowEverywhere(Access access);
  /// Lets the size move from `sizes.begin` up to `sizes.end` without the lock. Only the host may
  /// hold the elements in between, and no view or queued copy may be using them.
  void allowResizing(Range sizes);
  /// Lets the size only fall, as far as `least`. No view may be using the elements from there on,
  /// and no device may have changed them. Appending must not be allowed.
  void allowDrops(std::size_t least) { storage_.dropLimit = least; }
  /// Notes that the host has appended zeros, and lets `resize` do the same for a block to each
  /// side. It needs no lock.
  void allowZerosAround(Range appended);
  /// The blocks, or parts of them, within `range` that the host may have appended as zeros, that it
  /// alone has, and that are zeros still. Each is looked at once.
  std::vector<Range> takeAppendedZeros(const Validity& validity, Range range);
  SmallResizes& smallResizes() { return smallResizes_; }
  /// Ends each flag and cached grant on `range` that conflicts with an access from elsewhere, and
  /// the leave to drop it.
  void revoke(Range range, Access access);
  /// Ends the flags of the elements from `first` on, and all leave to change the size.
  void revokeFrom(std::size_t first);

  /// Whether `v[i]` may have left a mark that has not been collected.
  [[nodiscard]] bool mayHaveMarks() const { return !writes_.idle(); }
  /// Clears the marks on the blocks that `range` touches, and returns those blocks' elements.
  std::vector<Range> collectMarks(Range range) { return writes_.collect(withTail(range)); }
  /// About how many elements `collectMarks` would return.
  [[nodiscard]] std::size_t estimateMarked(Range range) const {
    return writes_.estimateMarked(range);
  }
  ReadAhead& readAhead() { return readAhead_.make(); }
  /// A device has replaced values, and so ended the scans over them.
  void forgetScans() {
    if (readAhead_) readAhead().reset();
  }

  /// The most that raw pointers now allow, if any are out.
  [[nodiscard]] std::optional<Access> grant() const { return grant_; }
  void noteGrant(Access access);
  /// Ends the grants that conflict with a device's access to `range`.
  void endGrants(Range range, Access deviceAccess);
  /// Copies of elements that a granted pointer may write, to find those that it did.
  [[nodiscard]] const Snapshot& granted() const { return *granted_; }
  /// Adds `range` to those copies, as `Snapshot::take` does.
  void copyGranted(Range range, std::size_t capacity) {
    granted_.make().take(storage_, range, capacity);
  }
  void forgetGranted(Range range) {
    if (granted_) granted_.make().forget(range);
  }

  /// Whether the host has memory wherever `validity` says that it holds some of `range`, and no
  /// flag on a block there that it lacks.
  [[nodiscard]] bool agreesWith(const Validity& validity, Range range) const;

 private:
  [[nodiscard]] Range withTail(Range range) const { return range.openEndedAt(storage_.size); }
  /// The blocks of `capacity` elements and of the one past them.
  [[nodiscard]] std::size_t blocksFor(std::size_t capacity) const {
    return (capacity >> shift()) + 1;
  }
  void revokeFlags(Range range, Access access);
  void endCachedGrants();

  Storage& storage_;
  HostMemory memory_;
  Lazy<PendingUses> uses_;
  BlockFlags flags_;
  BlockWrites writes_;
  Lazy<ReadAhead> readAhead_;
  Lazy<Snapshot> granted_;
  [[no_unique_address]] SmallResizes smallResizes_;
  std::optional<Access> grant_;
};

}  // namespace mirrored::detail
