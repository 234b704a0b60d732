#include "runtime/mirror/host_copy.hpp"

#include <utility>

#include "coherence/range_list.hpp"
#include "mirrored/runtime/resizing.hpp"

namespace mirrored::detail {
namespace {

// `v[v.size()]` reads a value on its way to `&v[v.size()]`, so there is room for one more.
HostMemory memoryFor(Runtime& runtime, std::size_t capacity, std::size_t elementSize) {
  return runtime.allocateHost((capacity + 1) * elementSize);
}

void publish(std::byte*& place, std::byte* elements) {
  std::atomic_ref(place).store(elements, std::memory_order_release);
}

}  // namespace

HostCopy::HostCopy(Storage& storage) : storage_(storage) {
  // Until there is capacity, all that is read is the state of the element past the end.
  static BlockState unknown = BlockState::unknown;
  storage.blocks = &unknown;
}

void HostCopy::allocate(Runtime& runtime) {
  memory_ = memoryFor(runtime, storage_.capacity, storage_.elementSize);
  useMemoryAt(memory_.data());
}

// Where the tables are large, `calloc` touches none of their pages.
Room HostCopy::makeFlags(std::size_t capacity) const {
  const std::size_t blocks = blocksFor(capacity);
  const std::size_t bytes = BlockWrites::wordsFor(blocks) * sizeof(std::uint64_t) + blocks;
  BlockTables tables(static_cast<std::uint64_t*>(std::calloc(bytes, 1)));
  if (!tables) throwNoHostRoom(bytes);
  return {capacity, {}, std::move(tables)};
}

void HostCopy::useMemoryAt(std::byte* elements) {
  storage_.host = storage_.hostIn[2] = storage_.hostIn[3] = elements;
}

Room HostCopy::makeRoom(Runtime& runtime, std::size_t capacity, bool needed) const {
  HostMemory memory;
  if (needed || exists()) memory = memoryFor(runtime, capacity, storage_.elementSize);
  Room room = makeFlags(capacity);
  room.memory = std::move(memory);
  return room;
}

HostMemory HostCopy::moveTo(Room room) {
  endCachedGrants();
  grant_.reset();
  granted_.reset();
  const std::size_t blocks = room.tables ? blocksFor(room.capacity) : 0;
  storage_.allReadable = storage_.allWritable = nullptr;
  flags_ = {};
  writes_ = {std::move(room.tables), blocks, shift()};
  storage_.capacity = room.capacity;
  storage_.blocks = static_cast<BlockState*>(writes_.rest());
  useMemoryAt(room.memory.data());
  return std::exchange(memory_, std::move(room.memory));
}

HostMemory HostCopy::giveUpMemory() {
  revokeFrom(0);
  useMemoryAt(nullptr);
  return std::move(memory_);
}

void HostCopy::allowPlainWrites(std::size_t block) {
  flags_.setChanged(storage_, block);
  if (flags_.areAllChanged(storage_)) allowEverywhere(Access::write);
}

void HostCopy::allowEverywhere(Access access) {
  publish(storage_.allReadable, storage_.host);
  if (writes(access)) publish(storage_.allWritable, storage_.host);
}

void HostCopy::allowResizing(Range sizes) {
  storage_.dropLimit = sizes.begin;
  storage_.appendLimit = sizes.end;
  storage_.zeroLimit = 0;
}

void HostCopy::allowZerosAround(Range appended) {
  storage_.dropLimit =
      std::max(storage_.dropLimit, appended.begin - std::min(appended.begin, blockLength()));
  storage_.zeroLimit = std::min(storage_.appendLimit, appended.end + blockLength());
  smallResizes_.noteZeros({storage_.dropLimit, storage_.zeroLimit});
}

// An eviction makes the host the only holder before its download has arrived.
std::vector<Range> HostCopy::takeAppendedZeros(const Validity& validity, Range range) {
  std::vector<Range> zeros;
  validity.forEach(smallResizes_.takeAdded(range, storage_.size), [&](Range run, Holders holders) {
    if (holders != Holders::only(kHost) || !isFreeFor(run, Access::read)) return;
    while (!run.empty()) {
      const Range piece{run.begin, std::min(run.end, roundUp(run.begin + 1, blockLength()))};
      if (areZeros(at(piece.begin), piece.size() * storage_.elementSize)) appendRange(zeros, piece);
      run.begin = piece.end;
    }
  });
  return zeros;
}

void HostCopy::revokeFlags(Range range, Access access) {
  publish(storage_.allWritable, nullptr);
  if (writes(access)) publish(storage_.allReadable, nullptr);
  if (!writes_.idle()) writes_.forbid(withTail(range));
  flags_.revoke(storage_, range, access);
}

void HostCopy::endCachedGrants() {
  std::atomic<std::uint64_t>& epoch = storage_.epoch;
  epoch.store(epoch.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void HostCopy::revoke(Range range, Access access) {
  revokeFlags(range, access);
  endCachedGrants();
  storage_.dropLimit = std::max(storage_.dropLimit, range.end);
  storage_.zeroLimit = 0;
}

// Grants last: whatever adds elements again extends them to those, or ends them.
void HostCopy::revokeFrom(std::size_t first) {
  revokeFlags({first, kEverything.end}, Access::write);
  storage_.zeroLimit = storage_.appendLimit = 0;
  storage_.dropLimit = SIZE_MAX;
}

void HostCopy::noteGrant(Access access) {
  if (grant_ != Access::readWrite) grant_ = writes(access) ? Access::readWrite : Access::read;
}

void HostCopy::endGrants(Range range, Access deviceAccess) {
  endCachedGrants();
  forgetGranted(range);
  if (writes(deviceAccess)) grant_.reset();
  if (grant_) grant_ = Access::read;
}

bool HostCopy::agreesWith(const Validity& validity, Range range) const {
  return validity.allOf(range.intersect({0, storage_.size}), [&](Range run, Holders holders) {
    if (holders.has(kHost)) return exists();
    return storage_.allReadable == nullptr && !flags_.anySet(storage_, run) &&
           !writes_.anyAllowed(run);
  });
}

}  // namespace mirrored::detail
