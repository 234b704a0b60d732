#include "mirrored/runtime/user_memory.hpp"

#include <cstdio>
#include <cstdlib>
#include <set>

#include "device/memory_name.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/capacity.hpp"
#include "runtime/mirror/device_access.hpp"

// A mirror over the user's host memory owns no host memory, so it never pins or frees any.
// Pinning a part of someone else's allocation would make their own copies of the whole fail.

namespace mirrored::detail {
namespace {

constexpr const char* kOperation = "MirroredSpan";

void writeBackToHost(Mirror& mirror, Lock& lock) {
  const Range all{0, mirror.size()};
  for (const Range range : mirror.views().freeFor(all, Access::read)) {
    acquireHost(mirror, lock, range, Access::read, kOperation);
    waitForHost(mirror, lock, range, Access::write);
  }
  for (const Range range : mirror.views().freeFor(all, Access::write))
    mirror.recordHostWrite(range);
}

// With nothing to copy this touches neither the memory nor its stream, so both may have gone.
void writeBackToDevice(Mirror& mirror) {
  for (const Access kind : {Access::read, Access::readWrite}) {
    for (const Range range : mirror.views().freeFor({0, mirror.size()}, kind)) {
      DeviceAccess access(kOperation);
      access.add({&mirror, mirror.devices().home(), range, kind});
      access.open();
      access.commitUnfinished(0);
    }
  }
}

// What a view is still writing comes back when the last handle goes. Other copies are dropped,
// since the owner may now write the memory unannounced.
void writeBack(Mirror& mirror) {
  Call lock(mirror.runtime(), "the end of a MirroredSpan");
  if (Verifier* const verifier = mirror.runtime().verifier()) verifier->printDifferences();
  mirror.observer().unwatch({0, mirror.size()});
  isDevice(mirror.devices().home()) ? writeBackToDevice(mirror) : writeBackToHost(mirror, lock);
}

// After a failed write-back the owner still takes its memory back. Slices that are left go on in a
// copy, so that no later transfer can reach it.
void letGo(Mirror& mirror) {
  Lock lock = mirror.runtime().lock();
  if (const Memory home = mirror.devices().home(); isDevice(home)) {
    mirror.collectHostWrites({0, mirror.size()});
    mirror.release(home, kEverything);
    return mirror.devices().forgetHome();
  }
  if (mirror.host().memory().data() != nullptr) return;
  quietly([&] { waitForHost(mirror, lock, kEverything, Access::write); });
  mirror.observer().unpoison({0, mirror.size()});
  mirror.collectHostWrites({0, mirror.size()});
  moveHost(mirror, lock, mirror.host().makeRoom(mirror.runtime(), mirror.size(), true));
}

/// A global span may be destroyed after CUDA has shut down, too late to write back. Made once CUDA
/// is running, this has its exit handler run first.
class SpansOnGpus {
 public:
  static SpansOnGpus& all() {
    static SpansOnGpus& spans = *new SpansOnGpus;
    return spans;
  }

  void add(Storage* span) {
    const std::scoped_lock lock(mutex_);
    spans_.insert(span);
  }
  void remove(Storage* span) {
    const std::scoped_lock lock(mutex_);
    spans_.erase(span);
  }

 private:
  SpansOnGpus() { std::atexit(handAllBack); }

  static void handAllBack() {
    const std::scoped_lock lock(all().mutex_);
    for (Storage* const span : all().spans_) handBack(*span);
  }

  std::mutex mutex_;
  std::set<Storage*> spans_;
};

void destroy(Mirror* mirror) {
  if (mirror->runtime().kind == DeviceKind::cuda) SpansOnGpus::all().remove(&mirror->storage());
  handBack(mirror->storage());
  delete mirror;
}

/// An empty array that is handed back when it goes, with room for the `count` elements at `memory`.
std::shared_ptr<Storage> makeSpanStorage(const void* memory, std::size_t count, Runtime& runtime,
                                         std::size_t elementSize, const char* operation) {
  const std::shared_ptr<Mirror> mirror(new Mirror(runtime.shared_from_this(), elementSize),
                                       destroy);
  checkedSize(mirror->storage(), 0, count, operation);
  checkPointer(operation, memory, count * elementSize);
  mirror->moveTo(mirror->host().makeRoom(runtime, count, false));
  if (runtime.kind == DeviceKind::cuda) SpansOnGpus::all().add(&mirror->storage());
  return {mirror, &mirror->storage()};
}

std::byte* bytesAt(const void* memory) {
  return static_cast<std::byte*>(const_cast<void*>(memory));
}

void useHostMemory(Mirror& mirror, const void* memory, std::size_t count) {
  mirror.host().useMemoryAt(bytesAt(memory));
  mirror.recordHostWrite({0, count});
  mirror.grow(count);
}

// What is on the user's stream so far counts as the write that gave the elements their values.
void useDeviceMemory(Mirror& mirror, const UsersDeviceMemory& memory, const char* operation) {
  const Call lock(mirror.runtime(), operation);
  Device& device = mirror.runtime().device(memory.device);
  const Range all{0, memory.count};
  const Fence written = device.backend.userStream(memory.stream, operation)->markLastingly();
  if (!std::exchange(device.hasHadHome, true)) mirror.runtime().probeLinksOf(device, true);
  mirror.devices().makeHome(device.index, {bytesAt(memory.data), mirror.bytesOf(all).size()},
                            memory.stream);
  mirror.devices().find(device.index, all)->recordedUses().add(all, Access::write, written);
  mirror.grow(memory.count);
  mirror.recordDeviceWrite(all, device.index);
}

}  // namespace

std::shared_ptr<Storage> storageOver(const void* memory, std::size_t count, const Context& context,
                                     std::size_t elementSize) {
  auto storage = makeSpanStorage(memory, count, context.runtime(), elementSize, kOperation);
  useHostMemory(storage->mirror(), memory, count);
  return storage;
}

std::shared_ptr<Storage> storageOverDevice(const UsersDeviceMemory& memory,
                                           const Context& context) {
  const char* const operation = "fromDevice";
  Runtime& runtime = context.runtime();
  Backend& backend = runtime.checkedDevice(memory.device, operation).backend;
  auto storage = makeSpanStorage(memory.data, memory.count, runtime, memory.elementSize, operation);
  storage->distribute(Distribution::single(memory.device));
  if (memory.count == 0) return storage;
  if (reinterpret_cast<std::uintptr_t>(memory.data) % memory.alignment != 0) {
    refuse(operation, memory.data, " is misaligned: these elements must be aligned to ",
           memory.alignment, " bytes");
  }
  backend.checkIsOwn({bytesAt(memory.data), memory.count * memory.elementSize}, operation);
  runtime.sharesHost() ? useHostMemory(storage->mirror(), memory.data, memory.count)
                       : useDeviceMemory(storage->mirror(), memory, operation);
  return storage;
}

void checkOwnerIsOn(Storage& storage, std::optional<int> device, const char* operation) {
  Mirror& mirror = storage.mirror();
  const Memory memory = device ? mirror.runtime().memoryOf(*device, operation) : kHost;
  if (storage.size == 0 || memory == mirror.devices().home()) return;
  refuse(operation, "a span of const elements can be changed only by their owner, on ",
         nameOf(mirror.devices().home()), " and not on ", nameOf(memory));
}

void handBack(Storage& storage) noexcept {
  try {
    writeBack(storage.mirror());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mirrored: %s: changes could not be written back: %s\n", kOperation,
                 error.what());
    quietly([&] { letGo(storage.mirror()); });
  }
}

}  // namespace mirrored::detail
