#include "runtime/resident/resident.hpp"

#include "runtime/transfer.hpp"

namespace mirrored::detail {
namespace {

/// The stream that the user gave, for the length of one call.
class UserStream {
 public:
  UserStream(Backend& backend, StreamRef stream, const char* operation)
      : lasting_(backend.lastingStream(stream)),
        borrowed_(lasts() ? nullptr : backend.userStream(stream, operation)) {}

  [[nodiscard]] bool lasts() const { return lasting_ != nullptr; }
  Stream& operator*() const { return lasts() ? *lasting_ : *borrowed_; }

 private:
  Stream* lasting_;
  std::unique_ptr<Stream> borrowed_;
};

std::pair<Memory, Memory> endsOf(Route route, Memory device) {
  if (route == Route::zero) return {kZeros, device};
  return {route == Route::upload ? kHost : device, route == Route::download ? kHost : device};
}

}  // namespace

Resident::Resident(const Context& context, int device, const char* operation)
    : context(context),
      device(context.runtime().checkedDevice(device, operation)),
      label(newLabel(context.runtime().tracer(), operation)) {}

// The download lane is the one that is nearly always idle.
void Resident::allocate(std::size_t bytes, const char* operation,
                        const std::function<bool(Lane)>& tryAllocate) {
  Call lock(context.runtime(), operation);
  device.claim(bytes, [&] { return tryAllocate(Lane::download); }, operation);
  claimedBytes_ = bytes;
  waitUnlocked(lock, {{device.backend.stream(Lane::download).mark()}});
}

void Resident::deallocate(std::shared_ptr<void> memory) noexcept {
  if (claimedBytes_ == 0) return;
  const Cause cause(context.runtime().tracer(), "freeing a buffer or texture");
  const bool isIdle = device.waitUntilIdle();
  const Lock lock = context.runtime().lockToRelease();
  isIdle ? memory.reset() : device.keepBusyMemory(std::move(memory));
  device.unclaim(claimedBytes_);
}

// Any skeleton may have captured a pointer or a sampler.
void Resident::orderBefore(Stream& user, Access access) {
  context.runtime().batcher().flushAndReport();
  user.waitFor(device.work.lastMark());
  uses_.orderBefore(user, kEverything, access);
}

void Resident::queue(Access access, StreamRef stream, const char* operation, const Work& work,
                     Resident* source) {
  const UserStream user(device.backend, stream, operation);
  Call lock(context.runtime(), operation);
  orderBefore(*user, access);
  if (source != nullptr) source->uses_.orderBefore(*user, kEverything, Access::read);
  lock.unlock();
  run(work, *user);
  lock.lock();
  Fence done = user.lasts() ? (*user).mark() : (*user).markLastingly();
  if (source != nullptr) source->uses_.add(kEverything, Access::read, done);
  uses_.add(kEverything, access, done);
  if (user.lasts()) {
    device.residentWork = done;
  } else {
    device.work.waitFor(done);
  }
}

void Resident::waitForWrites() {
  Lock lock = context.runtime().lock();
  context.runtime().batcher().flushAndReport();
  waitForConflicts(lock, uses_, kEverything, Access::read);
}

void Resident::transfer(StreamRef stream, const char* operation, const Work& work) {
  const UserStream user(device.backend, stream, operation);
  Runtime& runtime = context.runtime();
  Call lock(runtime, operation);
  orderBefore(*user, work.route == Route::upload ? Access::write : Access::read);
  lock.unlock();
  run(work, *user);
  if (!runtime.sharesHost()) {
    const Lock counting = runtime.lock();
    const auto [from, to] = endsOf(work.route, device.index);
    countTransfer(runtime.stats, from, to, work.bytes.size());
  }
  (*user).synchronize();
}

void Resident::run(const Work& work, Stream& user) {
  const auto describe = [&] {
    const auto [from, to] = endsOf(work.route, context.runtime().memoryOf(device.index, ""));
    return describeCopies(label, from, to, Track::caller, {{work.bytes}}, 1);
  };
  traced(context.runtime().tracer(), user, describe, [&] { work.queue(user, work.route); });
}

}  // namespace mirrored::detail
