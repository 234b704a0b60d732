#include "runtime/resident.hpp"

#include "device/quietly.hpp"
#include "runtime/transfer.hpp"

namespace mirrored::detail {

Resident::Resident(const Context& context, int device, const char* operation)
    : context(context), device(context.runtime().checkedDevice(device, operation)) {}

// The download lane is the one that is nearly always idle.
void Resident::allocate(std::size_t bytes, const char* operation,
                        const std::function<bool(Lane)>& tryAllocate) {
  Lock lock = context.runtime().lock();
  device.claim(bytes, [&] { return tryAllocate(Lane::download); }, operation);
  claimedBytes_ = bytes;
  waitUnlocked(lock, {device.backend.stream(Lane::download).mark()});
}

void Resident::deallocate(const std::function<void()>& free) noexcept {
  if (claimedBytes_ == 0) return;
  quietly([&] { device.backend.finish(); });
  const Lock lock = context.runtime().lock();
  free();
  device.unclaim(claimedBytes_);
}

// Any skeleton may have captured a pointer or a sampler.
std::unique_ptr<Stream> Resident::orderedStream(Access access, StreamRef stream,
                                                const char* operation) {
  std::unique_ptr<Stream> user = device.backend.userStream(stream, operation);
  user->waitFor(device.backend.stream(Lane::work).lastMark());
  uses_.orderBefore(*user, kEverything, access);
  return user;
}

void Resident::queue(Access access, StreamRef stream, const char* operation, const Work& work,
                     Resident* source) {
  Lock lock = context.runtime().lock();
  const std::unique_ptr<Stream> user = orderedStream(access, stream, operation);
  if (source != nullptr) source->uses_.orderBefore(*user, kEverything, Access::read);
  lock.unlock();
  work(*user);
  Fence done(user->record());
  lock.lock();
  if (source != nullptr) source->uses_.add(kEverything, Access::read, done);
  uses_.add(kEverything, access, done);
  device.backend.stream(Lane::work).waitFor(done);
}

void Resident::transfer(Access access, std::size_t bytes, StreamRef stream, const char* operation,
                        const Work& work) {
  Runtime& runtime = context.runtime();
  Lock lock = runtime.lock();
  const std::unique_ptr<Stream> user = orderedStream(access, stream, operation);
  if (!runtime.sharesHost()) {
    countTransfer(runtime.stats, writes(access) ? kHost : device.index,
                  writes(access) ? device.index : kHost, {1, bytes});
  }
  lock.unlock();
  work(*user);
  user->synchronize();
}

}  // namespace mirrored::detail
