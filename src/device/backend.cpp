#include "device/backend.hpp"

#include "device/batch/batcher.hpp"
#include "device/host_memory.hpp"

namespace mirrored::detail {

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
