#include "device/quietly.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/mirror/mirror.hpp"

// A write through a raw pointer cannot be seen. A large range therefore counts as changed when a
// writable pointer is lent; a small one is compared with a snapshot when a device next needs it.

namespace mirrored::detail {
namespace {

constexpr std::size_t kMaxSnapshotBytes = std::size_t{1} << 20;

}  // namespace

std::uint64_t Storage::lend(Range range, Access access) {
  const char* const operation = "iterators or data()";
  Mirror& mirror = mirrorOf(*this);
  Call lock(mirror.runtime,
            writes(access) ? "non-const iterators or data()" : "const iterators or data()");
  mirror.views.check(range, access, operation);
  if (capacity != 0) mirror.lendHost(lock, range, access, operation);
  return epoch;
}

void Mirror::lendHost(Lock& lock, Range range, Access access, const char* operation) {
  readyHost(lock, range, access, operation);
  loan_ = std::max(loan_, writes(access) ? Loan::writable : Loan::readable);
  if (!writes(access)) return;

  const std::size_t snapshotLength = std::min(capacity, kMaxSnapshotBytes / elementSize);
  if (size > snapshotLength || runtime.sharesHost()) {
    noteMarking(range, Waste::grantedWritable);
    commitHostWrite(range);
    return;
  }
  unwatch(range);
  for (const Range run : notHostOnly(validity(), range)) {
    // With no room for a snapshot, the range counts as changed, as a large one does.
    if (!quietly([&] { lent_.take(host, run, snapshotLength); })) commitHostWrite(run);
  }
}

void Mirror::extendLoan(Lock& lock, Range added, const char* operation) {
  if (loan_ == Loan::none) return;
  lendHost(lock, added, loan_ == Loan::writable ? Access::readWrite : Access::read, operation);
}

// What the host alone has is skipped: it needs no comparing, and another thread may be writing it.
void Mirror::noticeWrites(Range range) {
  if (!blockWrites.idle()) {
    for (const Range blocks : collectMarks(range)) commitNoticedWrite(validity(), blocks);
  }
  if (lent_.empty()) return;
  for (const Range run : notHostOnly(validity(), range)) {
    for (const Range changed : lent_.changes(host, run, blockLength())) commitHostWrite(changed);
  }
}

void Mirror::endLoan(Range range, Access deviceAccess) {
  noticeWrites(range);
  lent_.forget(range);
  loan_ = std::min(loan_, writes(deviceAccess) ? Loan::none : Loan::readable);
}

// Writes are noticed first: otherwise the host would still be taken to hold zeros.
void Mirror::forgetPointers(Range range) {
  noticeWrites(range);
  lent_.forget(range);
  unwatch(range);
}

void Mirror::invalidatePointers() {
  lent_.reset();
  watched_.reset();
  loan_ = Loan::none;
}

void Mirror::watch(Range range) {
  if (!runtime.checking || host == nullptr || runtime.sharesHost()) return;
  std::vector<Fence> downloads;
  hostUses.collectConflicts(range, Access::read, downloads);
  for (const Fence& download : downloads) download.wait();
  for (const Range run : notHostOnly(validity(), range)) {
    for (const Range piece : lent_.uncovered(run)) watched_.take(host, piece, capacity);
  }
}

Range Mirror::writtenUnderUpload(Range range) {
  const auto isBeingRead = [&](Range part) { return !hostUses.isFreeFor(part, Access::write); };
  Range written;
  if (watched_.empty() || !isBeingRead(range)) return written;
  for (const Range elements : watched_.changes(host, range, 1)) {
    if (isBeingRead(elements)) written = written.hull(elements);
  }
  return written;
}

void Mirror::compareWatched(Range range, const char* operation) {
  Range written;
  for (const Range block : watched_.changes(host, range, blockLength())) {
    for (const Range elements : watched_.changes(host, block, 1)) {
      written = written.hull(elements);
      // Each write is reported once. Where the host was current, it is also kept.
      unwatch(elements);
      commitNoticedWrite(validity(), elements);
    }
  }
  if (written.empty()) return;
  throw AccessConflict(message(
      operation, "elements ", written, " were written through a pointer, reference or iterator ",
      "taken before a device last used them; take it again, or call markHostChanged()"));
}

}  // namespace mirrored::detail
