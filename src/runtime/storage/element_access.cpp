#include "mirrored/runtime/element_access.hpp"

#include <exception>
#include <utility>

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
  const std::size_t number = block.begin >> host.shift();
  if (!host.tryMark(number) && !mirror.runtime().checking) {
    const Range current = currentAround(mirror, block.begin, BlockWrites::kGroup);
    if (current.contains(block)) {
      const Range free = mirror.views().clip(current, block, Access::write);
      host.allowMarkedWrites(host.isFreeFor(free, Access::write) ? free : block);
    }
  }
  if (!host.tryMark(number)) mirror.recordHostWrite(block);
  host.allowPlainWrites(number);
}

/// Whether the host is known to hold an element's block. A read still wants the flags around it
/// set.
bool isReadable(Mirror& mirror, std::size_t index, Access access) {
  const Storage& storage = mirror.storage();
  return (writes(access) && storage.allReadable != nullptr) ||
         storage.blocks[index >> mirror.host().shift()] != BlockState::unknown;
}

/// Before a `set` in a block that the host lacks, downloads around it if sets have become dense. A
/// run of sets needs no old value, however long it is.
void readAroundDenseSets(Mirror& mirror, Lock& lock, std::size_t index) {
  const Range all{0, mirror.size()};
  const Range element{index, index + 1};
  const Range block = blocksAround(mirror, index);
  const Range neighbours = all.intersect({index - std::min<std::size_t>(index, 1), index + 2});
  const auto isLacking = [](Range, Holders holders) { return !holders.has(kHost); };
  if (isKnownToHost(mirror.validity(), block) || !mirror.validity().allOf(neighbours, isLacking))
    return;
  const Range wide =
      all.intersect(mirror.host().readAhead().widenSet(block, all.end, mirror.elementSize()));
  if (wide.empty()) return;
  try {
    do {
      mirror.views().check(element, Access::write, kElementAccess);
    } while (!tryReadyHost(mirror, lock, mirror.views().clip(wide, element, Access::read),
                           Access::read, kElementAccess));
  } catch (const DeviceError&) {
    return;  // the sets may be replacing lost values
  }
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
  return access == Access::write ? element : block;
}

void readyAround(Mirror& mirror, Lock& lock, std::size_t index, Access access) {
  const char* const operation = kElementAccess;
  const Range element{index, index + 1};
  const OpenViews& views = mirror.views();
  views.check(element, access, operation);

  const Range block = blocksAround(mirror, index);
  const Range wide =
      isReadable(mirror, index, access) ? block : rangeAround(mirror, element, access);
  // The rest of a block is kept, so even `set` reads it, unless the host is known to have it.
  const auto wideAccess = [&] {
    if (!writes(access) || wide == element) return access;
    return isReadable(mirror, index, access) ? Access::write : Access::readWrite;
  };

  Range range = views.clip(wide, element, access);
  while (!tryReadyHost(mirror, lock, range, wideAccess(), operation)) {
    views.check(element, access, operation);
    range = views.clip(wide, element, access);
  }
  if (writes(access)) range == block ? writeBlock(mirror, block) : mirror.recordHostWrite(range);
  mirror.host().allowReads(range);
  widenToAll(mirror, access);
}

void readyUnderLock(Mirror& mirror, std::size_t index, Access access) {
  checkIndex(kElementAccess, index, mirror.size());
  HostCopy& host = mirror.host();
  Call lock(mirror.runtime(), kElementAccess);
  const std::size_t block = index >> host.shift();
  if (writes(access) && host.tryMark(block)) return host.allowPlainWrites(block);
  if (host.exists()) __builtin_prefetch(host.at(index));
  if (access == Access::write && !isReadable(mirror, index, access))
    readAroundDenseSets(mirror, lock, index);
  // `update` reads first, so that a scan with it reads ahead too.
  if (access == Access::readWrite && !isReadable(mirror, index, access)) {
    mirror.views().check({index, index + 1}, access, kElementAccess);
    readyAround(mirror, lock, index, Access::read);
  }
  readyAround(mirror, lock, index, access);
}

thread_local std::exception_ptr elementError;

[[gnu::noinline]] std::byte* touchUnderLock(Mirror& mirror, std::size_t index,
                                            Access access) noexcept {
  alignas(std::max_align_t) static std::byte zeroNumber[sizeof(long double)];
  if (index == mirror.size() && access == Access::read) return zeroNumber;
  try {
    readyUnderLock(mirror, index, access);
    return mirror.host().at(index);
  } catch (...) {
    elementError = std::current_exception();
    return nullptr;
  }
}

// A loop that keeps to one element may have read its block's state only once, before the first
// call.
[[gnu::noinline]] void* touchUnmarked(Storage& storage, std::size_t index, Access wanted) noexcept {
  if (index >= storage.size) return touchUnderLock(storage.mirror(), index, wanted);
  const HostCopy& host = storage.mirror().host();
  const BlockState state =
      std::atomic_ref(storage.blocks[index >> host.shift()]).load(std::memory_order_acquire);
  const bool isReady = writes(wanted) ? state == BlockState::changed : state != BlockState::unknown;
  return isReady ? host.at(index) : touchUnderLock(storage.mirror(), index, wanted);
}

}  // namespace

// Scattered writes only mark their blocks. How many of their cache misses overlap depends on the
// length of this path, so it makes no call.
template <Access Wanted>
void* touchElement(Storage& storage, std::size_t index) noexcept {
  if (writes(Wanted) && index < storage.size && storage.mirror().host().tryMarkScattered(index)) {
    // Until a block is allowed, another thread may be giving the host its memory.
    std::byte* const element = storage.host + index * storage.elementSize;
    __builtin_prefetch(element, 1);
    return element;
  }
  return touchUnmarked(storage, index, Wanted);
}

template void* touchElement<Access::read>(Storage&, std::size_t) noexcept;
template void* touchElement<Access::write>(Storage&, std::size_t) noexcept;
template void* touchElement<Access::readWrite>(Storage&, std::size_t) noexcept;

void throwElementError() { std::rethrow_exception(std::exchange(elementError, nullptr)); }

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
