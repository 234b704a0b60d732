#include "runtime/mirror/allocation.hpp"

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

// An element has the same alignment in every allocation, as if each began at element 0. Kernels
// and copies over the same indices can then use wide accesses.
std::size_t leadBytes(const Mirror& owner, Range range) {
  return range.begin * owner.elementSize % kAlignment;
}

// Kernels read small elements as whole words, even at the end.
std::size_t blockBytes(const Mirror& owner, Range range) {
  return roundUp(leadBytes(owner, range) + range.size() * owner.elementSize, sizeof(unsigned));
}

}  // namespace

std::shared_ptr<Allocation> Allocation::tryMake(Mirror& owner, Device& device, Range range,
                                                Lane lane) {
  if (!device.limitAllows(range.size() * owner.elementSize)) return nullptr;
  auto block =
      DeviceBlock::tryMake(device.backend, blockBytes(owner, range), lane, owner.isExported);
  return block ? std::make_shared<Allocation>(owner, device, range, std::move(block)) : nullptr;
}

Allocation::Allocation(Mirror& owner, Device& device, Range range,
                       std::unique_ptr<DeviceBlock> block)
    : Evictable(device, range.size() * owner.elementSize),
      owner(owner),
      range(range),
      block_(std::move(block)) {}

void Allocation::evict() { owner.evict(*this); }

std::byte* Allocation::at(std::size_t index) const {
  return block_->data() + leadBytes(owner, range) + (index - range.begin) * owner.elementSize;
}

Hold::Hold(std::shared_ptr<Allocation> allocation) : allocation_(std::move(allocation)) {
  allocation_->hold();
}

Hold::~Hold() {
  if (allocation_) allocation_->release();
}

}  // namespace mirrored::detail
