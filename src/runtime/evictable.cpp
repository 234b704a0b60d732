#include "runtime/evictable.hpp"

#include "runtime/device.hpp"

namespace mirrored::detail {

Evictable::Evictable(Device& device, std::size_t bytes)
    : device(device),
      bytes_(bytes),
      position_(device.byLastUse_.insert(device.byLastUse_.end(), this)),
      firstUse_(++device.now_) {
  device.allocatedBytes_ += bytes;
}

Evictable::~Evictable() {
  device.allocatedBytes_ -= bytes_;
  device.byLastUse_.erase(position_);
}

void Evictable::noteUse() {
  lastUse_ = ++device.now_;
  device.byLastUse_.splice(device.byLastUse_.end(), device.byLastUse_, position_);
}

}  // namespace mirrored::detail
