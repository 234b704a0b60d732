#include "runtime/mirror/allocation.hpp"

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

// An element has the same alignment in every allocation, as if each began at element 0. Kernels
// and copies over the same indices can then use wide accesses.
std::size_t leadBytes(Range bytes) { return bytes.begin % kAlignment; }

// Kernels read small elements as whole words, even at the end.
std::size_t paddedSize(Range bytes) {
  return roundUp(leadBytes(bytes) + bytes.size(), sizeof(unsigned));
}

}  // namespace

AllocationRef Allocation::tryMake(Mirror& owner, Device& device, Range range, Lane lane,
                                  bool exported) {
  const Range bytes = owner.bytesOf(range);
  if (!device.limitAllows(bytes.size())) return {};
  auto block = DeviceBlock::tryMake(device.backend, paddedSize(bytes), lane, exported);
  return AllocationRef(block ? new Allocation(owner, device, range, std::move(block)) : nullptr);
}

AllocationRef Allocation::makeBeyondLimit(Mirror& owner, Device& device, Range range) {
  auto block = device.allocateTemporary(paddedSize(owner.bytesOf(range)));
  return AllocationRef(new Allocation(owner, device, range, std::move(block)));
}

AllocationRef Allocation::makeHome(Mirror& owner, Device& device, std::span<std::byte> memory,
                                   StreamRef stream) {
  AllocationRef home(new Allocation(owner, device, {0, memory.size() / owner.elementSize()},
                                    DeviceBlock::over(device.backend, memory),
                                    std::make_unique<Turns>(owner.runtime(), stream)));
  home->hold();
  return home;
}

Allocation::Allocation(Mirror& owner, Device& device, Range range,
                       std::unique_ptr<DeviceBlock> block, std::unique_ptr<Turns> turns)
    : Evictable(device, turns ? 0 : owner.bytesOf(range).size()),
      range(range),
      owner_(&owner),
      block_(std::move(block)),
      turns_(std::move(turns)),
      elementSize_(owner.elementSize()),
      first_(block_->data() + leadBytes(owner.bytesOf(range))) {}

Endpoint Allocation::endpoint() {
  return {device.index, first_, range.begin, &uses(), &owner_->label()};
}

void Allocation::destroy() { delete this; }

bool Allocation::mayBeEvicted() { return !held() && owner_->lostIn(*this).empty(); }

void Allocation::dropLostCopies() { owner_->dropLostCopies(*this); }

void Allocation::evict() {
  device.evicted.try_emplace(owner_, Evicted{.lastSweep = lastUse()}).first->second.sweeps = 0;
  owner_->evict(*this);
}

}  // namespace mirrored::detail
