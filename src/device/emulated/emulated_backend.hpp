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
  /// Stands still unless a test moves it, so that launch batches do the same on every run.
  std::atomic<Clock::time_point> clock{};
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
    return machine_->heap.find(static_cast<const std::byte*>(address)).first != nullptr;
  }
  void checkIsOwn(std::span<const std::byte> memory, const char* operation) override;
  EmulatedStream& stream(Lane lane) override { return streams_[static_cast<std::size_t>(lane)]; }
  std::byte* allocate(std::size_t bytes, Lane lane) override;
  void deallocate(std::byte* memory, std::size_t bytes) override;
  HostMemory allocateHost(std::size_t bytes) override;
  std::shared_ptr<std::byte> allocateMapped(std::size_t bytes) override;

  void copyOn(Stream& user, Route route, const Copy& copy) override;
  void fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) override;
  void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) override;
  void sendInline(const Copy& copy) override;
  void shift(const Copy& copy, std::byte* scratch) override;
  bool connect(Backend& peer) override;
  void disconnect(const EmulatedBackend& peer) { peers_ = peers_.without(peer.index_); }
  void copyFromPeer(Backend& peer, std::span<const Copy> copies) override;
  /// Queues a kernel, which is kept and run later. It uses the pieces of `memory` that have these
  /// addresses in them.
  void launchLater(Command&& kernel, std::span<const std::byte* const> memory);

  void issue(Command&& command) override { issueOn(Lane::work, std::move(command)); }
  std::unique_ptr<Graph> makeGraph(const CommandList& list) override;
  [[nodiscard]] Clock::time_point now() const override { return machine_->clock; }
  /// Throws unless a command may be queued now, and gives what is to run.
  Command::Body admit(Command&& command);

 private:
  using Blocks = EmulatedHeap::Blocks;

  void admit(Fault fault, ErrorCode code, const char* step);
  /// Throws unless a copy within the device or with the host may be queued.
  void admitCopy(Route route, const Copy& copy);
  void issueOn(Lane lane, Command&& command);
  void queueCopies(Route route, std::span<const Copy> copies, Memory source, Lane lane);
  /// The blocks that a copy uses. Throws unless they are where the route says.
  Blocks blocksOf(Route route, const Copy& copy, Memory source);
  /// `body`, as work that runs only while the device lives and all the `used` blocks are usable.
  Command::Body guarded(Blocks used, Command::Body body);

  std::shared_ptr<EmulatedMachine> machine_;
  Memory index_;
  Holders peers_;
  std::array<EmulatedStream, std::size(kLanes)> streams_;
  std::atomic<std::size_t> bytesAwaitingFree_ = 0;
};

}  // namespace mirrored::detail
