#include "runtime/device.hpp"

#include <algorithm>

#include "device/batch/batcher.hpp"
#include "device/memory_name.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/errors.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

// Enough for most kernels, so that a full GPU does not stop a skeleton half way.
constexpr std::size_t kFirstScratchBytes = std::size_t{2} << 20;

}  // namespace

void Device::open() {
  if (backend.kind() != DeviceKind::cuda) return;
  scratch_ = allocateTemporary(kFirstScratchBytes);
  zeroed_ = allocateTemporary(kZeroedBytes);
  zero(zeroed_->data(), kZeroedBytes);
}

void Device::throwNoRoom(std::size_t bytes, const char* operation) const {
  const std::size_t room = obtainableBytes();
  const std::string why =
      room < bytes ? "at most " + std::to_string(room) + " can be had" : "the allocation failed";
  throw OutOfMemory(
      message(operation, "needs ", bytes, " bytes on ", nameOf(index), ", where ", why));
}

void Device::claim(std::size_t bytes, const std::function<bool()>& tryAllocate,
                   const char* operation) {
  bool found = false;
  evictUntil([&] {
    found = limitAllows(bytes) && tryAllocate();
    return found || bytes > obtainableBytes();  // evicting would not help
  });
  if (!found) throwNoRoom(bytes, operation);
  allocatedBytes_ += bytes;
  claimedBytes_ += bytes;
}

void Device::unclaim(std::size_t bytes) {
  allocatedBytes_ -= bytes;
  claimedBytes_ -= bytes;
}

// A device on which not even our own stream can be awaited has failed, and runs nothing.
bool Device::waitUntilIdle() noexcept {
  return quietly([&] { backend.finish(); }) || !quietly([&] { work.synchronize(); });
}

std::size_t Device::obtainableBytes() const {
  std::size_t held = claimedBytes_;
  for (const Evictable* allocation : byLastUse_) {
    if (allocation->held()) held += allocation->bytes();
  }
  const std::size_t underLimit = limit - std::min(limit, held);
  const std::size_t evictable = allocatedBytes_ - held;
  return std::min(underLimit, std::min(backend.freeBytes(), SIZE_MAX - evictable) + evictable);
}

void Device::evictSooner(Moment after, Moment upTo, Moment since) {
  const auto isUsedSince = [](Moment moment) {
    return [moment](const Evictable* allocation) { return allocation->lastUse() >= moment; };
  };
  const auto first =
      std::find_if_not(byLastUse_.rbegin(), byLastUse_.rend(), isUsedSince(after + 1)).base();
  const auto last = std::find_if(first, byLastUse_.end(), isUsedSince(upTo + 1));
  const auto place = std::find_if(byLastUse_.begin(), first, isUsedSince(since));
  if (place != first) byLastUse_.splice(place, byLastUse_, first, last);
}

std::unique_ptr<DeviceBlock> Device::allocateTemporary(std::size_t bytes) {
  std::unique_ptr<DeviceBlock> block;
  evictUntil([&] {
    block = DeviceBlock::tryMake(backend, bytes, Lane::work);
    return block != nullptr;
  });
  if (!block) throwNoRoom(bytes, "working memory");
  return block;
}

void Device::zero(void* memory, std::size_t bytes) const {
  backend.copy(Route::zero, {{{static_cast<std::byte*>(memory), nullptr, bytes}}}, false,
               Lane::work);
}

CUstream_st* Device::stream() const {
  backend.flush();
  return backend.nativeStream(Lane::work);
}

std::byte* Device::scratch(std::size_t bytes) {
  if (scratch_->bytes() < bytes) {
    scratch_ = allocateTemporary(bytes);
    backend.batcher()->reportFailure();  // freeing the old may have flushed, and lost an input
  }
  return scratch_->data();
}

void Device::close() {
  if (!busyMemory_.empty()) waitUntilIdle();
  busyMemory_.clear();
  scratch_.reset();
  zeroed_.reset();
}

}  // namespace mirrored::detail
