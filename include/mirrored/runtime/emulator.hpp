#pragma once

#include "mirrored/device/fault.hpp"
#include "mirrored/runtime/context.hpp"

namespace mirrored {

/// Makes the devices of an `emulated:N` context misbehave, for tests. A light, thread-safe handle:
/// what it sets lasts as long as the context.
class Emulator {
 public:
  /// Throws `std::invalid_argument` unless the context's devices are emulated.
  explicit Emulator(const Context& context = Context::global());

  /// Fails the `nth` step of a kind from now, counted from 1 over all the devices. Throws
  /// `std::invalid_argument` for 0.
  void failOnce(Fault fault, std::size_t nth = 1) const;
  /// The same, and every later step of that kind.
  void failFrom(Fault fault, std::size_t nth = 1) const;
  /// Cancels the failures that are yet to come. A trap that has been queued stays.
  void stopFailing() const;
  /// How many steps have been made to fail.
  [[nodiscard]] std::size_t failures() const;

  /// From now on queues also advance on their own, in an order that depends only on `seed` and on
  /// the calls that follow. Without it they run only when they are awaited.
  void shuffle(std::uint64_t seed) const;
  /// Ends direct copies from one device to another, but not those the other way.
  void cutLink(int from, int to) const;

  /// Waits for queued frees, and counts the pieces of memory that the devices still hold.
  [[nodiscard]] std::size_t liveAllocations() const;

 private:
  Context context_;
};

}  // namespace mirrored
