#pragma once

#include <cstddef>
#include <list>

namespace mirrored::detail {

class Device;

/// Memory that counts against a device's limit, and that the device may ask to have back.
class Evictable {
 public:
  Evictable(const Evictable&) = delete;
  Evictable& operator=(const Evictable&) = delete;

  Device& device;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool held() const { return holds_ != 0; }
  /// Keeps it from being evicted until `release`, and makes it the last to go after that.
  void hold();
  void release() { --holds_; }

  /// Saves what only this holds, and destroys it.
  virtual void evict() = 0;

 protected:
  Evictable(Device& device, std::size_t bytes);
  ~Evictable();

 private:
  std::size_t bytes_;
  std::list<Evictable*>::iterator place_;
  int holds_ = 0;
};

}  // namespace mirrored::detail
