#include "runtime/mirror/capacity.hpp"

#include <cstring>

namespace mirrored::detail {

void copyIntoHost(Mirror& mirror, Lock& lock, const std::byte* elements,
                  std::span<const Range> runs) {
  std::size_t total = 0;
  for (const Range run : runs) {
    mirror.host().memory().noteUse(mirror.bytesOf(run));
    mirror.observer().unpoison(run);
    total += mirror.bytesOf(run).size();
  }
  workOnHost(lock, total, [&] {
    for (const Range run : runs) {
      const Range bytes = mirror.bytesOf(run);
      std::memcpy(mirror.host().at(run.begin), elements + bytes.begin, bytes.size());
    }
  });
}

Room prepareRoom(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                 const char* operation) {
  const Range contents{0, mirror.size()};
  mirror.views().check(contents, Access::write, operation);
  while (waitForHost(mirror, lock, kEverything, Access::write)) {
  }
  mirror.checkKeptPointers(contents, operation);
  mirror.collectHostWrites(contents);
  return mirror.host().makeRoom(mirror.runtime(), capacity, needsHost);
}

HostMemory moveHost(Mirror& mirror, Lock& lock, Room room) {
  const std::byte* const elements = mirror.storage().host;
  const std::vector<Range> runs = valuesIn(mirror.validity(), {0, mirror.size()}, kHost);
  HostMemory old = mirror.moveTo(std::move(room));
  copyIntoHost(mirror, lock, elements, runs);
  return old;
}

HostMemory reallocate(Mirror& mirror, Lock& lock, std::size_t capacity, bool needsHost,
                      const char* operation) {
  return moveHost(mirror, lock, prepareRoom(mirror, lock, capacity, needsHost, operation));
}

HostMemory growCapacity(Mirror& mirror, Lock& lock, std::size_t needed, bool needsHost,
                        const char* operation) {
  if (needed <= mirror.capacity()) return {};
  const std::size_t doubled = std::min(2 * mirror.size(), kMaxBytes / mirror.elementSize());
  return reallocate(mirror, lock, std::max(needed, doubled), needsHost, operation);
}

}  // namespace mirrored::detail
