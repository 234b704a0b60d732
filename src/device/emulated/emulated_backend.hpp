#pragma once

#include <array>

#include "device/cpu_backend.hpp"
#include "device/emulated/emulated_heap.hpp"
#include "device/emulated/emulated_stream.hpp"
#include "device/emulated/fault_plan.hpp"
#include "device/error_codes.hpp"

namespace mirrored::detail {

/// What the emulated devices of a context share.
struct EmulatedMachine {
  EmulatedQueues queues;
  EmulatedHeap heap;
  FaultPlan faults;
};

/// A device with its own poisoned heap memory and lazy queues, so that a missing copy or wait
/// gives a wrong answer without a GPU. It enforces the rules that only separate cards would: work
/// stays in its device's memory, a link goes one way and must be opened, and memory is used only
/// between the turns of its allocation and its free.
class EmulatedBackend : public CpuBackend {
 public:
  EmulatedBackend(std::shared_ptr<EmulatedMachine> machine, Memory index);

  EmulatedMachine& machine() { return *machine_; }

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::emulated; }
  [[nodiscard]] bool isDeviceAddress(const void* address) override {
    return machine_->heap.contains(static_cast<const std::byte*>(address));
  }
  EmulatedStream& stream(Lane lane) override { return streams_[static_cast<std::size_t>(lane)]; }
  std::byte* allocate(std::size_t bytes, Lane lane) override;
  void deallocate(std::byte* memory, std::size_t bytes) override;
  HostMemory allocateHost(std::size_t bytes) override;
  std::shared_ptr<std::byte> allocateMapped(std::size_t bytes) override;

  void copyOn(Stream& user, Route route, const Copy& copy) override;
  void fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) override;
  void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) override;
  void sendInline(const Copy& copy) override;
  bool connect(Backend& peer) override;
  void disconnect(const EmulatedBackend& peer) { peers_ = peers_.without(peer.index_); }
  void copyFromPeer(Backend& peer, std::span<const Copy> copies) override;
  void launch(std::function<void()> kernel, std::span<const std::byte* const> memory) override;

 private:
  using Blocks = EmulatedHeap::Blocks;

  void admit(Fault fault, ErrorCode code, const char* step);
  /// Throws unless the copy may be queued, and gives the blocks that it uses.
  Blocks admitCopy(Route route, const Copy& copy, Memory source);
  void queueCopies(Route route, std::span<const Copy> copies, Memory source, Lane lane);
  void queueWork(Lane lane, Blocks used, std::function<void()> work);

  std::shared_ptr<EmulatedMachine> machine_;
  Memory index_;
  Holders peers_;
  std::array<EmulatedStream, std::size(kLanes)> streams_;
  std::atomic<std::size_t> bytesAwaitingFree_ = 0;
};

}  // namespace mirrored::detail
