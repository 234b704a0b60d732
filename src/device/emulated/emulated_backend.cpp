#include "device/emulated/emulated_backend.hpp"

#include "device/memory_name.hpp"

#include <algorithm>
#include <cstring>

#include "device/devices.hpp"
#include "device/host_memory.hpp"
#include "device/stale_memory.hpp"

namespace mirrored::detail {

EmulatedBackend::EmulatedBackend(std::shared_ptr<EmulatedMachine> machine, Memory index)
    : machine_(std::move(machine)),
      index_(index),
      streams_{EmulatedStream(machine_->queues), EmulatedStream(machine_->queues),
               EmulatedStream(machine_->queues)} {}

std::byte* EmulatedBackend::allocate(std::size_t bytes, Lane lane) {
  // A program that never waits must not grow without bound.
  constexpr std::size_t kMaxBytesAwaitingFree = std::size_t{256} << 20;
  if (bytesAwaitingFree_ > kMaxBytesAwaitingFree) stream(Lane::work).synchronize();
  machine_->queues.checkAlive();
  if (bytes == 0) return nullptr;  // as CUDA does
  if (machine_->faults.strikes(Fault::allocation)) return nullptr;
  std::byte* const memory = CpuBackend::allocate(bytes, lane);
  if (memory == nullptr) return nullptr;
  stream(lane).enqueue([memory, block = machine_->heap.add(memory, bytes, index_)] {
    std::memset(memory, kPoison, block->bytes);
    block->usable = true;
  });
  return memory;
}

void EmulatedBackend::deallocate(std::byte* memory, std::size_t bytes) {
  Blocks own;
  machine_->heap.collect(memory, bytes, index_, own);
  bytesAwaitingFree_ += bytes;
  stream(Lane::work).enqueue([this, memory, bytes] {
    machine_->heap.remove(memory);
    std::memset(memory, kPoison, bytes);
    CpuBackend::deallocate(memory, bytes);
    bytesAwaitingFree_ -= bytes;
  });
}

HostMemory EmulatedBackend::allocateHost(std::size_t bytes) {
  if (machine_->faults.strikes(Fault::hostAllocation)) throwNoHostRoom(bytes);
  return CpuBackend::allocateHost(bytes);
}

std::shared_ptr<std::byte> EmulatedBackend::allocateMapped(std::size_t bytes) {
  if (machine_->faults.strikes(Fault::hostAllocation)) return nullptr;
  return CpuBackend::allocateMapped(bytes);
}

void EmulatedBackend::copyOn(Stream& user, Route route, const Copy& copy) {
  admitCopy(route, copy, index_);
  CpuBackend::copyOn(user, route, copy);
}

void EmulatedBackend::fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) {
  admitCopy(Route::zero, {memory, nullptr, bytes}, index_);
  CpuBackend::fillOn(user, memory, value, bytes);
}

void EmulatedBackend::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane lane) {
  queueCopies(route, copies, index_, lane);
}

void EmulatedBackend::sendInline(const Copy& copy) {
  queueWork(Lane::work, admitCopy(Route::upload, copy, index_),
            [to = copy.to, bytes = std::vector(copy.from, copy.from + copy.bytes)] {
              std::ranges::copy(bytes, to);
            });
}

bool EmulatedBackend::connect(Backend& peer) {
  peers_ = peers_.with(static_cast<EmulatedBackend&>(peer).index_);
  return true;
}

void EmulatedBackend::copyFromPeer(Backend& peer, std::span<const Copy> copies) {
  const Memory source = static_cast<EmulatedBackend&>(peer).index_;
  if (!peers_.has(source)) {
    throw deviceError(ErrorCode::peerAccessNotEnabled, "emulation", "there is no link from ",
                      nameOf(source), " to ", nameOf(index_));
  }
  queueCopies(Route::local, copies, source, Lane::work);
}

void EmulatedBackend::launch(std::function<void()> kernel,
                             std::span<const std::byte* const> memory) {
  admit(Fault::launch, ErrorCode::launchOutOfResources, "launch");
  Blocks used;
  for (const std::byte* const address : memory) machine_->heap.collect(address, 1, index_, used);
  if (machine_->faults.strikes(Fault::trap)) {
    kernel = [this] {
      machine_->queues.crash(deviceError(ErrorCode::launchFailure, "emulation", "a kernel on ",
                                         nameOf(index_), " trapped, as was asked for"));
    };
  }
  queueWork(Lane::work, std::move(used), std::move(kernel));
}

void EmulatedBackend::admit(Fault fault, ErrorCode code, const char* step) {
  machine_->queues.checkAlive();
  if (machine_->faults.strikes(fault)) {
    throw deviceError(code, "emulation", "a ", step, " on ", nameOf(index_),
                      " failed, as was asked for");
  }
}

EmulatedHeap::Blocks EmulatedBackend::admitCopy(Route route, const Copy& copy, Memory source) {
  admit(Fault::copy, ErrorCode::unknown, "copy");
  Blocks used;
  machine_->heap.collect(copy.to, copy.bytes, route == Route::download ? kHost : index_, used);
  machine_->heap.collect(copy.from, copy.bytes, route == Route::upload ? kHost : source, used);
  return used;
}

void EmulatedBackend::queueCopies(Route route, std::span<const Copy> copies, Memory source,
                                  Lane lane) {
  for (const Copy& copy : copies) {
    queueWork(lane, admitCopy(route, copy, source), [=] {
      route == Route::zero ? copyOnHost(route, {{copy}})
                           : copyStale(copy.to, copy.from, copy.bytes);
    });
  }
}

void EmulatedBackend::queueWork(Lane lane, Blocks used, std::function<void()> work) {
  stream(lane).enqueue([this, used = std::move(used), work = std::move(work)] {
    if (!std::ranges::all_of(used, [](const auto& block) { return block->usable.load(); })) {
      machine_->queues.crash(deviceError(ErrorCode::illegalAddress, "emulation", nameOf(index_),
                                         " used memory before its allocation or after its free"));
    }
    if (!machine_->queues.crashed()) work();
  });
}

Backends openEmulatedDevices(int count) {
  const auto machine = std::make_shared<EmulatedMachine>();
  Backends backends;
  for (int i = 0; i < count; ++i) backends.push_back(std::make_unique<EmulatedBackend>(machine, i));
  return backends;
}

}  // namespace mirrored::detail
