#pragma once

#include <functional>

#include "mirrored/runtime/operand.hpp"

namespace mirrored::detail {

/// Bytes on their way to or from another process: in pinned host memory, or on a context's only
/// device. What carries them knows no streams, so their address comes with a wait.
class Parcel {
 public:
  /// Whether the context is one device, with memory of its own.
  static bool canBeOnDevice(const Context& context);

  /// Throws `OutOfMemory`.
  Parcel(const Context& context, std::size_t bytes, bool onDevice);
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;
  ~Parcel();

  [[nodiscard]] std::byte* data() const;
  /// At least the bytes that were asked for.
  [[nodiscard]] std::size_t size() const;

  /// Queues a copy of the current values of `range` to `offset`. It leaves `source` as it is, so
  /// that gets no host memory, and it waits for no work that is queued later.
  void pack(Storage& source, Range range, std::size_t offset);
  /// Whether those copies are done.
  [[nodiscard]] bool isPacked() const;
  void waitUntilPacked();

  /// Waits until `data()` may be overwritten, and takes the first `bytes` as about to be.
  void receive(std::size_t bytes);
  /// Runs `call` with the context's first device current, as a CUDA-aware carrier of `data()`
  /// needs from its first call to its last.
  void withDeviceCurrent(const std::function<void()>& call) const;

  /// The received bytes, as the `whole` operand of a job.
  [[nodiscard]] Operand received(std::size_t bytes) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mirrored::detail
