#pragma once

#include <exception>

#include "device/quietly.hpp"
#include "runtime/device.hpp"

namespace mirrored::detail {

/// Borrows host memory that a device's kernels can write, with room for an accumulator or a
/// `Receipt`. It needs the context's lock to be made and destroyed.
class Mailbox {
 public:
  static_assert(sizeof(Receipt) >= kMaxAccumulatorBytes);

  explicit Mailbox(Device& device) : device_(device) {
    if (device.mailboxes_.empty()) {
      memory_ = device.backend.allocateMapped(sizeof(Receipt));
    } else {
      memory_ = std::move(device.mailboxes_.back());
      device.mailboxes_.pop_back();
    }
  }
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  /// After an exception, a kernel may have yet to write it.
  ~Mailbox() {
    if (!memory_) return;
    if (std::uncaught_exceptions() > exceptions_) {
      quietly([&] { device_.backend.flush(); });
      device_.work.drainQuietly();
    }
    quietly([&] { device_.mailboxes_.push_back(std::move(memory_)); });
  }

  /// Null if the host has no such memory.
  [[nodiscard]] std::byte* get() const { return memory_.get(); }

 private:
  Device& device_;
  std::shared_ptr<std::byte> memory_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace mirrored::detail
