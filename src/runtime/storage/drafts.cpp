#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {

std::shared_ptr<Storage> makeDraft(Storage& target, std::size_t capacity, const char* operation) {
  std::shared_ptr<Storage> draft = Storage::create(target.context(), target.elementSize);
  Mirror& mirror = draft->mirror();
  const Lock lock = mirror.runtime().lock();
  mirror.label() = target.mirror().label();
  mirror.moveTo(
      {std::max(checkedSize(target, 0, capacity, operation), target.capacity), {}, {}, {}});
  return draft;
}

void assignDraft(Storage& target, Storage& draft, const char* operation) {
  Mirror& to = target.mirror();
  Mirror& from = draft.mirror();
  Call lock(to.runtime(), operation);
  // Otherwise the target keeps its host memory, which may have been pinned at some cost.
  const bool needsRoom = from.host().exists() || from.size() > to.capacity();
  while (needsRoom && (waitForHost(from, lock, kEverything, Access::write) ||
                       waitForHost(to, lock, kEverything, Access::write))) {
  }
  to.views().check({0, to.size()}, Access::write, operation);
  to.checkKeptPointers({0, to.size()}, operation);
  std::optional<Room> room;
  if (needsRoom) {
    // A size that varies from call to call should not need new room each time.
    const std::size_t grown = std::clamp(2 * to.capacity(), from.size(), from.capacity());
    room = to.host().makeFlags(from.host().exists() ? from.capacity() : grown);
    room->memory = from.host().giveUpMemory();
  }
  to.takeContents(from, std::move(room));
}

}  // namespace mirrored::detail
