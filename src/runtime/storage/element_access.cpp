#include "mirrored/runtime/element_access.hpp"

#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {
namespace {

/// The aligned run of `blocks` blocks that holds `index`.
Range blocksAround(Mirror& mirror, std::size_t index, std::size_t blocks = 1) {
  const std::size_t length = blocks * mirror.host().blockLength();
  const std::size_t begin = index & ~(length - 1);
  return {begin, std::min(mirror.size(), begin + length)};
}

/// What the host holds of the `blocks` around `index`. Making these ready together spares each of
/// them the slow path.
Range currentAround(Mirror& mirror, std::size_t index, std::size_t blocks) {
  const Range window = blocksAround(mirror, index, blocks);
  if (isCurrent(mirror.validity(), window, kHost)) return window;
  const auto [run, holders] = mirror.validity().runAt(index);
  return holders.has(kHost) ? run.intersect(window) : Range{};
}

/// Records a write to a block that is ready for it, and allows others to the neighbours that need
/// no wait.
void writeBlock(Mirror& mirror, Range block) {
  HostCopy& host = mirror.host();
  const Storage& storage = mirror.storage();
  const std::size_t number = block.begin >> host.shift();
  if (!isWritable(storage, number) && !mirror.runtime().checking) {
    const Range current = currentAround(mirror, block.begin, BlockWrites::kGroup);
    if (current.contains(block)) {
      const Range free = mirror.views().clip(current, block, Access::write);
      host.allowMarkedWrites(host.isFreeFor(free, Access::write) ? free : block);
    }
  }
  isWritable(storage, number) ? markWritten(storage, number) : mirror.recordHostWrite(block);
  host.allowPlainWrites(number);
}

bool isReadable(Mirror& mirror, std::size_t index) {
  return stateOf(mirror.storage(), index >> mirror.host().shift()) != BlockState::unknown;
}

/// What a `set` of an element covers, if the host lacks some of its block. A run of sets needs no
/// old value, however long it is.
Range rangeAroundSet(Mirror& mirror, Range element, Range block) {
  const Range neighbours{element.begin - std::min<std::size_t>(element.begin, 1), element.end + 1};
  if (!mirror.validity().allOf(neighbours.intersect({0, mirror.size()}),
                               [](Range, Holders holders) { return !holders.has(kHost); })) {
    return element;
  }
  const Range wide = mirror.host().readAhead().widenSet(block, mirror.size(), mirror.elementSize());
  return element.hull(wide.intersect({0, mirror.size()}));
}

/// What an access to `element` covers if no view is in the way.
Range rangeAround(Mirror& mirror, Range element, Access access) {
  constexpr std::size_t kBlocks = 128;  // too few to look like bulk use
  const Range block = blocksAround(mirror, element.begin);
  if (isKnownToHost(mirror.validity(), block)) {
    return access == Access::read ? block.hull(currentAround(mirror, element.begin, kBlocks))
                                  : block;
  }
  if (access == Access::read) {
    const Range wide = mirror.host().readAhead().widen(block, mirror.size(), mirror.elementSize());
    return wide.intersect({0, mirror.size()});
  }
  return access == Access::write ? rangeAroundSet(mirror, element, block) : block;
}

void readyAround(Mirror& mirror, Lock& lock, std::size_t index, Access access) {
  const char* const operation = kElementAccess;
  const Range element{index, index + 1};
  const OpenViews& views = mirror.views();
  views.check(element, access, operation);

  const Range block = blocksAround(mirror, index);
  const Range wide = isReadable(mirror, index) ? block : rangeAround(mirror, element, access);
  // The rest of a block is kept, so even `set` reads it, unless the host is known to have it.
  const auto wideAccess = [&] {
    if (!writes(access) || wide == element) return access;
    return wide == block && isReadable(mirror, index) ? Access::write : Access::readWrite;
  };

  Range range = views.clip(wide, element, access);
  while (!tryReadyHost(mirror, lock, range, wideAccess(), operation)) {
    views.check(element, access, operation);
    range = views.clip(wide, element, access);
  }
  if (writes(access))
    range.contains(block) ? writeBlock(mirror, block)
                          : mirror.recordHostWrite(range.intersect(block));
  mirror.host().allowReads(range);
}

}  // namespace

bool touchElement(Storage& storage, std::size_t index, Access access) {
  if (index == storage.size && access == Access::read) return false;
  checkIndex(kElementAccess, index, storage.size);
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(), kElementAccess);
  const std::size_t block = index >> mirror.host().shift();
  if (writes(access) && isWritable(storage, block)) {
    markWritten(storage, block);
    mirror.host().allowPlainWrites(block);
    return true;
  }
  if (mirror.host().exists()) __builtin_prefetch(mirror.host().at(index));
  // `update` reads first, so that a scan with it reads ahead too.
  if (access == Access::readWrite && !isReadable(mirror, index)) {
    mirror.views().check({index, index + 1}, access, kElementAccess);
    readyAround(mirror, lock, index, Access::read);
  }
  readyAround(mirror, lock, index, access);
  return true;
}

std::uint64_t grantPointers(Storage& storage, Range range, Access access) {
  const char* const operation = "iterators or data()";
  Mirror& mirror = storage.mirror();
  Call lock(mirror.runtime(),
            writes(access) ? "non-const iterators or data()" : "const iterators or data()");
  mirror.views().check(range, access, operation);
  if (storage.capacity != 0) grantPointers(mirror, lock, range, access, operation);
  return storage.epoch;
}

}  // namespace mirrored::detail
