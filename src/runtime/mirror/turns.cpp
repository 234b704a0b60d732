#include "runtime/mirror/turns.hpp"

#include "runtime/mirror/allocation.hpp"

namespace mirrored::detail {

// The user's turn is recorded as one write of everything. A per-thread stream may be another one
// than in the last turn, so it is first ordered after the uses that this record replaces.
void Turns::take(Allocation& home) {
  if (waiting_) return;
  std::unique_ptr<Stream> user = home.device.backend.userStream(stream_, "fromDevice");
  runtime_.batcher().flush();
  PendingUses& uses = home.recordedUses();
  uses.orderBefore(*user, kEverything, Access::write);
  uses.add(kEverything, Access::write, user->markLastingly());
  runtime_.beforeUnlock([this, kept = AllocationRef(&home)] { giveBack(kept->recordedUses()); });
  waiting_ = std::move(user);
  unbatched_.emplace();
}

// If the user's stream cannot be made to wait, this thread does.
void Turns::giveBack(PendingUses& uses) noexcept {
  if (!quietly([&] { uses.orderBefore(*waiting_, kEverything, Access::write); })) uses.waitForAll();
  unbatched_.reset();
  waiting_.reset();
}

}  // namespace mirrored::detail
