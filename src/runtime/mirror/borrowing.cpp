#include <cstdio>
#include <cstdlib>
#include <set>

#include "device/quietly.hpp"
#include "runtime/mirror/mirror.hpp"

// A mirror over the user's memory has `host` but no `hostMemory`, so it never pins or frees it.
// Pinning a part of someone else's allocation would make their own copies of the whole fail.

namespace mirrored::detail {
namespace {

constexpr const char* kOperation = "MirroredSpan";

// What a view is still writing comes back when the last handle goes. Device copies are dropped,
// since the owner may now write the memory unannounced.
void writeBack(Mirror& mirror) {
  Call lock(mirror.runtime, "the end of a MirroredSpan");
  if (Verifier* const verifier = mirror.runtime.verifier()) verifier->printDifferences();
  const Range all{0, mirror.size};
  mirror.unwatch(all);
  for (const Range range : mirror.views.freeFor(all, Access::read)) {
    mirror.acquireHost(lock, range, Access::read, kOperation);
    mirror.waitForHost(lock, range, Access::write);
  }
  for (const Range range : mirror.views.freeFor(all, Access::write)) mirror.commitHostWrite(range);
}

// After a failed write-back the owner still takes its memory back. Slices that are left go on in a
// copy, so that no later download can reach it.
void letGo(Mirror& mirror) {
  Lock lock = mirror.runtime.lock();
  if (mirror.hostMemory.data() != nullptr) return;
  quietly([&] { mirror.waitForHost(lock, kEverything, Access::write); });
  mirror.unpoison({0, mirror.size});
  mirror.noticeWrites({0, mirror.size});
  mirror.moveTo(mirror.makeRoom(mirror.size, true));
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
    for (Storage* const span : all().spans_) span->handBack();
  }

  std::mutex mutex_;
  std::set<Storage*> spans_;
};

void destroy(Mirror* mirror) {
  if (mirror->runtime.kind == DeviceKind::cuda) SpansOnGpus::all().remove(mirror);
  mirror->handBack();
  delete mirror;
}

}  // namespace

std::shared_ptr<Storage> Storage::over(const void* memory, std::size_t count,
                                       const Context& context, std::size_t elementSize) {
  Runtime& runtime = context.runtime();
  const std::shared_ptr<Mirror> mirror(new Mirror(runtime, runtime.shared_from_this(), elementSize),
                                       destroy);
  mirror->checkedSize(0, count, kOperation);
  checkPointer(kOperation, memory, count * elementSize);
  mirror->moveTo(mirror->makeRoom(count, false));
  mirror->host = static_cast<std::byte*>(const_cast<void*>(memory));
  mirror->commitHostWrite({0, count});
  mirror->size = count;
  if (runtime.kind == DeviceKind::cuda) SpansOnGpus::all().add(mirror.get());
  return mirror;
}

void Storage::handBack() noexcept {
  try {
    writeBack(mirrorOf(*this));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mirrored: %s: changes could not be written back: %s\n", kOperation,
                 error.what());
    quietly([&] { letGo(mirrorOf(*this)); });
  }
}

}  // namespace mirrored::detail
