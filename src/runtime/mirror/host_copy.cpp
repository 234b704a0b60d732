#include "runtime/mirror/host_copy.hpp"

#include <cstring>
#include <utility>

namespace mirrored::detail {
namespace {

// `v[v.size()]` reads a value on its way to `&v[v.size()]`, so there is room for one more.
HostMemory memoryFor(Runtime& runtime, std::size_t capacity, std::size_t elementSize) {
  return runtime.allocateHost((capacity + 1) * elementSize);
}

}  // namespace

HostCopy::HostCopy(Storage& storage) : storage_(storage), granted_(storage.elementSize) {
  // Until there is capacity, all that is read is the state of the element past the end.
  static BlockState unknown = BlockState::unknown;
  static std::uint64_t noBits = 0;
  storage.blocks = &unknown;
  storage.writable = &noBits;
}

void HostCopy::allocate(Runtime& runtime) {
  memory_ = memoryFor(runtime, storage_.capacity, storage_.elementSize);
  storage_.host = memory_.data();
}

Room HostCopy::makeFlags(std::size_t capacity) const {
  return {capacity, {}, BlockFlags(capacity, shift()), BlockWrites(capacity, shift())};
}

Room HostCopy::makeRoom(Runtime& runtime, std::size_t capacity, bool needed) const {
  HostMemory memory;
  if (needed || exists()) memory = memoryFor(runtime, capacity, storage_.elementSize);
  Room room = makeFlags(capacity);
  room.memory = std::move(memory);
  return room;
}

HostMemory HostCopy::moveTo(Room room, const Validity& validity) {
  validity.forEach({0, storage_.size}, [&](Range run, Holders holders) {
    if (!holders.has(kHost) || holders.has(kZeros)) return;
    const Range bytes = run.scaled(storage_.elementSize);
    room.memory.noteUse(bytes);
    std::memcpy(room.memory.data() + bytes.begin, at(run.begin), bytes.size());
  });
  grant_.reset();
  granted_.reset();
  flags_ = std::move(room.flags);
  writes_ = std::move(room.writes);
  storage_.capacity = room.capacity;
  storage_.blocks = flags_.data();
  storage_.writable = writes_.allowed();
  storage_.written = writes_.marks();
  storage_.host = room.memory.data();
  return std::exchange(memory_, std::move(room.memory));
}

HostMemory HostCopy::giveUpMemory() {
  storage_.host = nullptr;
  return std::move(memory_);
}

void HostCopy::revoke(Range range, Access access) {
  if (!writes_.idle()) writes_.forbid(withTail(range));
  flags_.revoke(range, access);
  std::atomic<std::uint64_t>& epoch = storage_.epoch;
  epoch.store(epoch.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void HostCopy::revokeFrom(std::size_t first) {
  revoke({first, kEverything.end}, Access::write);
  storage_.appendLimit = 0;
}

void HostCopy::noteGrant(Access access) {
  if (grant_ != Access::readWrite) grant_ = writes(access) ? Access::readWrite : Access::read;
}

void HostCopy::endGrants(Range range, Access deviceAccess) {
  granted_.forget(range);
  if (writes(deviceAccess)) grant_.reset();
  if (grant_) grant_ = Access::read;
}

bool HostCopy::agreesWith(const Validity& validity, Range range) const {
  return validity.allOf(range.intersect({0, storage_.size}), [&](Range run, Holders holders) {
    return holders.has(kHost) ? exists() : !flags_.anySet(run) && !writes_.anyAllowed(run);
  });
}

}  // namespace mirrored::detail
