#include "device/device_block.hpp"

#include "device/batch/batcher.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {

std::unique_ptr<DeviceBlock> DeviceBlock::tryMake(Backend& backend, std::size_t bytes, Lane lane,
                                                  bool exported) {
  if (bytes > backend.totalBytes()) return nullptr;
  const std::shared_ptr<Allocator> exporting = exported ? backend.exportingAllocator() : nullptr;
  std::unique_ptr<DeviceBlock> block(
      new DeviceBlock(backend, bytes, exporting ? exporting : backend.allocator));
  if (!block->tryAllocate(lane)) {
    backend.reclaim();
    if (!block->tryAllocate(lane)) return nullptr;
  }
  // Other streams may touch the memory only once the allocation's turn has come.
  block->uses_.add(kEverything, Access::write, backend.stream(lane).mark());
  if (reinterpret_cast<std::uintptr_t>(block->data_) % kAlignment != 0) {
    refuse("Allocator", "the address ", static_cast<void*>(block->data_), " is not aligned to ",
           kAlignment, " bytes");
  }
  return block;
}

std::unique_ptr<DeviceBlock> DeviceBlock::over(Backend& backend, std::span<std::byte> memory) {
  std::unique_ptr<DeviceBlock> block(new DeviceBlock(backend, memory.size(), nullptr));
  block->data_ = memory.data();
  block->isUsers_ = true;
  backend.hasForeignMemory = true;
  return block;
}

DeviceBlock::~DeviceBlock() {
  if (data_ == nullptr || isUsers_) return;
  // If the work lane cannot be made to wait, this thread does.
  if (!quietly(
          [&] { uses_.orderBefore(backend_.stream(Lane::work), kEverything, Access::write); })) {
    uses_.waitForAll();
  }
  quietly([&] { allocator_ ? returnToAllocator() : returnToDevice(); });
}

bool DeviceBlock::tryAllocate(Lane lane) {
  if (!allocator_) {
    Batcher* const batcher = backend_.batcher();
    if (batcher != nullptr && lane == Lane::work) data_ = batcher->takeSpare(backend_, bytes_);
    if (data_ == nullptr) data_ = backend_.allocate(bytes_, lane);
    return data_ != nullptr;
  }
  backend_.hasForeignMemory = true;
  try {
    backend_.callNow([&] {
      data_ = static_cast<std::byte*>(allocator_->allocate(bytes_, backend_.nativeStream(lane)));
    });
  } catch (const std::bad_alloc&) {
    return false;
  }
  return data_ != nullptr;
}

void DeviceBlock::returnToDevice() {
  Batcher* const batcher = backend_.batcher();
  if (batcher == nullptr || !batcher->isOpen()) return backend_.deallocate(data_, bytes_);
  batcher->keepSpare(backend_, data_, bytes_);
}

void DeviceBlock::returnToAllocator() {
  if (Batcher* const batcher = backend_.batcher())
    quietly([&] { batcher->flush("freeing memory to an Allocator"); });
  CUstream_st* const stream = backend_.nativeStream(Lane::work);
  if (stream == nullptr || !allocator_->streamOrdered()) {
    quietly([&] { backend_.stream(Lane::work).synchronize(); });  // a failed device uses no memory
  }
  backend_.callNow([&] { allocator_->deallocate(data_, bytes_, stream); });
}

}  // namespace mirrored::detail
