#pragma once

#include "runtime/mirror/allocation.hpp"

namespace mirrored::detail {

class Storage;

/// Bytes on their way to or from another rank: in pinned host memory, or on a context's only
/// device. MPI knows no streams, so it may have their address only after a wait. The members take
/// the context's lock.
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
  /// The bytes as an array, from which a job can read what was received.
  [[nodiscard]] Storage& storage() const { return *storage_; }

  /// Queues a copy of the current values of `range` to `offset`. It leaves `source` as it is, so
  /// that gets no host memory, and it waits for no work that is queued later.
  void pack(Storage& source, Range range, std::size_t offset);
  /// Whether the copies of `pack` are done.
  [[nodiscard]] bool isPacked();
  void waitUntilPacked();

  /// Blocks until `bytes` of `data()` may be overwritten, and records that they are about to be.
  void receive(Range bytes);
  /// Runs `call` with the context's first device current, as a CUDA-aware MPI needs from its first
  /// call on `data()` to its last.
  void withDeviceCurrent(const std::function<void()>& call) const;

 private:
  [[nodiscard]] Runtime& runtime() const;
  [[nodiscard]] Stream& work() const;

  std::shared_ptr<Storage> storage_;
  Hold onDevice_;        // empty if the bytes are on the host
  PendingUses packing_;  // by the indices of the sources
};

}  // namespace mirrored::detail
