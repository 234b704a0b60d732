#include <cstdio>

#include "device/message.hpp"
#include "runtime/mirror.hpp"

// A mirror over the user's memory has `host` but no `hostMemory`, so it never pins or frees it.
// Pinning a part of someone else's allocation would make their own copies of the whole fail.

namespace mirrored::detail {
namespace {

constexpr const char* kOperation = "MirroredSpan";
constexpr int kCudaIsUnloading = 4;  // cudaErrorCudartUnloading

// What a view is still writing comes back when the last handle goes. Device copies are dropped,
// since the owner may now write the memory unannounced.
void writeBack(Mirror& mirror) {
  Lock lock = mirror.runtime.lock();
  for (const Range range : mirror.views.unwritten({0, mirror.size})) {
    mirror.unwatch(range);
    mirror.acquireHost(lock, range, Access::read, kOperation);
    mirror.waitForHost(lock, range, Access::write);
    if (!mirror.views.conflictWith(range, Access::write)) mirror.commitHostWrite(range);
  }
}

void reportLoss(const std::exception& error) {
  const auto* const failure = dynamic_cast<const DeviceError*>(&error);
  if (failure != nullptr && failure->code() == kCudaIsUnloading) return;
  std::fprintf(stderr, "mirrored: %s: changes could not be written back: %s\n", kOperation,
               error.what());
}

}  // namespace

std::shared_ptr<Storage> Storage::over(const void* memory, std::size_t count,
                                       const Context& context, std::size_t elementSize) {
  Runtime& runtime = context.runtime();
  const std::shared_ptr<Mirror> mirror(new Mirror(runtime, runtime.shared_from_this(), elementSize),
                                       [](Mirror* last) {
                                         last->handBack();
                                         delete last;
                                       });
  mirror->checkedSize(0, count, kOperation);
  checkPointer(kOperation, memory, count * elementSize);
  mirror->setCapacity(count, BlockFlags(count, blockShift(elementSize)),
                      BlockFlags(count, blockShift(elementSize)));
  mirror->host = static_cast<std::byte*>(const_cast<void*>(memory));
  mirror->commitHostWrite({0, count});
  mirror->size = count;
  return mirror;
}

void Storage::handBack() noexcept {
  try {
    writeBack(mirrorOf(*this));
  } catch (const std::exception& error) {
    reportLoss(error);
  }
}

}  // namespace mirrored::detail
