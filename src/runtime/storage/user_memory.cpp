#include "mirrored/runtime/user_memory.hpp"

#include <cstdio>
#include <cstdlib>
#include <set>

#include "device/quietly.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/capacity.hpp"

// A mirror over the user's memory owns no host memory, so it never pins or frees any.
// Pinning a part of someone else's allocation would make their own copies of the whole fail.

namespace mirrored::detail {
namespace {

constexpr const char* kOperation = "MirroredSpan";

// What a view is still writing comes back when the last handle goes. Device copies are dropped,
// since the owner may now write the memory unannounced.
void writeBack(Mirror& mirror) {
  Call lock(mirror.runtime(), "the end of a MirroredSpan");
  if (Verifier* const verifier = mirror.runtime().verifier()) verifier->printDifferences();
  const Range all{0, mirror.size()};
  mirror.observer().unwatch(all);
  for (const Range range : mirror.views().freeFor(all, Access::read)) {
    acquireHost(mirror, lock, range, Access::read, kOperation);
    waitForHost(mirror, lock, range, Access::write);
  }
  for (const Range range : mirror.views().freeFor(all, Access::write))
    mirror.recordHostWrite(range);
}

// After a failed write-back the owner still takes its memory back. Slices that are left go on in a
// copy, so that no later download can reach it.
void letGo(Mirror& mirror) {
  Lock lock = mirror.runtime().lock();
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

}  // namespace

std::shared_ptr<Storage> storageOver(const void* memory, std::size_t count, const Context& context,
                                     std::size_t elementSize) {
  Runtime& runtime = context.runtime();
  const std::shared_ptr<Mirror> mirror(new Mirror(runtime.shared_from_this(), elementSize),
                                       destroy);
  checkedSize(mirror->storage(), 0, count, kOperation);
  checkPointer(kOperation, memory, count * elementSize);
  mirror->moveTo(mirror->host().makeRoom(runtime, count, false));
  mirror->host().useMemoryAt(static_cast<std::byte*>(const_cast<void*>(memory)));
  mirror->recordHostWrite({0, count});
  mirror->grow(count);
  if (runtime.kind == DeviceKind::cuda) SpansOnGpus::all().add(&mirror->storage());
  return {mirror, &mirror->storage()};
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
