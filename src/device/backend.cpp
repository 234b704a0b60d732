#include "device/backend.hpp"

#include "device/batch/batcher.hpp"
#include "device/host_memory.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {

void refuseHostPointer(const char* operation, const void* address) {
  refuse(operation, address, " is in no memory of the context's devices: it is a host pointer, or ",
         "was freed, or is another emulated context's. For host memory, use MirroredSpan(pointer, "
         "count)");
}

void refuseOverrun(const char* operation, std::span<const std::byte> memory) {
  refuse(operation, memory.size(), " bytes from ", static_cast<const void*>(memory.data()),
         " go past the end of their allocation; the count is one of elements");
}

void Backend::attach(Batcher& batcher, int index) {
  batcher_ = &batcher;
  index_ = index;
  for (const Lane lane : kLanes) stream(lane).attach(batcher);
}

void Backend::reclaim() {
  if (batcher_ != nullptr) batcher_->freeSpares();
  stream(Lane::work).synchronize();
}

void Backend::submit(Command&& command) {
  if (batcher_ == nullptr || !batcher_->isOpen()) return issue(std::move(command));
  batcher_->submit(*this, std::move(command));
}

void Backend::flush() {
  if (batcher_ != nullptr) batcher_->flush();
}

HostMemory Backend::allocateHost(std::size_t bytes) { return HostMemory(bytes); }

std::shared_ptr<std::byte> Backend::allocateMapped(std::size_t bytes) {
  const auto memory = std::make_shared<HostMemory>(bytes);
  return {memory, memory->data()};
}

}  // namespace mirrored::detail
