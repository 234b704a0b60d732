#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {

std::shared_ptr<Storage> makeBlank(const Context& context, std::string name,
                                   std::size_t elementSize, std::size_t count,
                                   const char* operation) {
  std::shared_ptr<Storage> blank = Storage::create(context, elementSize);
  blank->setName(std::move(name));
  Mirror& mirror = blank->mirror();
  const Lock lock = mirror.runtime().lock();
  mirror.moveTo({checkedSize(*blank, 0, count, operation), {}, {}});
  mirror.grow(count);
  return blank;
}

std::shared_ptr<Storage> makeWorkingArray(Runtime& runtime, const char* name,
                                          std::size_t elementSize, std::size_t count) {
  auto array = makeBlank(Context(runtime.shared_from_this()), name, elementSize, count, name);
  array->mirror().countAsPartialResults();
  return array;
}

std::shared_ptr<Storage> makeWorkingArray(Runtime& runtime, const char* name,
                                          std::span<const std::size_t> numbers) {
  auto array = makeWorkingArray(runtime, name, sizeof(std::size_t), numbers.size());
  std::ranges::copy(std::as_bytes(numbers), assignOnHost(*array, numbers.size(), name));
  return array;
}

std::shared_ptr<Storage> makeDraft(Storage& target, std::size_t capacity, const char* operation) {
  auto draft = makeBlank(target.context(), {}, target.elementSize,
                         std::max(capacity, target.capacity), operation);
  const Lock lock = draft->mirror().runtime().lock();
  draft->mirror().setLabel(target.mirror().label());
  draft->mirror().truncate(0);
  return draft;
}

std::shared_ptr<Storage> makeSizedDraft(Storage& target, std::size_t count, const char* operation) {
  auto draft = makeDraft(target, count, operation);
  setSize(*draft, count, operation);
  return draft;
}

void shortenDraft(Storage& draft, std::size_t count, const char* operation) {
  constexpr std::size_t kMostSpareFactor = 4;
  const bool isRoomy = count <= draft.size / kMostSpareFactor;
  setSize(draft, count, operation);
  if (isRoomy) trimDevices(draft, operation);
}

void assignDraft(Storage& target, Storage& draft, const char* operation) {
  Mirror& to = target.mirror();
  Mirror& from = draft.mirror();
  HostMemory old;  // freed once the lock is released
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
  old = to.takeContents(from, std::move(room));
}

}  // namespace mirrored::detail
