#include "device/emulated/emulated_backend.hpp"

#include "device/memory_name.hpp"

#include <algorithm>
#include <cstring>

#include "device/devices.hpp"
#include "device/emulated/emulated_graph.hpp"
#include "device/host_memory.hpp"
#include "device/stale_memory.hpp"

namespace mirrored::detail {
namespace {

/// Stand for the code of the commands that copy.
constexpr char kCopying = 0;
constexpr char kSendingInline = 1;
constexpr char kShifting = 2;

Copy copyIn(std::span<const std::byte> arguments) {
  Copy copy{};
  std::memcpy(&copy, arguments.data(), sizeof(copy));
  return copy;
}

void doCopy(std::span<const std::byte> arguments) {
  const Copy copy = copyIn(arguments);
  copy.from == nullptr ? copyOnHost(Route::zero, {{copy}})
                       : copyStale(copy.to, copy.from, copy.bytes);
}

}  // namespace

EmulatedBackend::EmulatedBackend(std::shared_ptr<EmulatedMachine> machine, Memory index)
    : machine_(std::move(machine)),
      index_(index),
      streams_{EmulatedStream(machine_->queues), EmulatedStream(machine_->queues),
               EmulatedStream(machine_->queues)} {}

// What the user's allocator gives is in no block, and looks like any other memory of the host.
void EmulatedBackend::checkIsOwn(std::span<const std::byte> memory, const char* operation) {
  const void* const address = memory.data();
  const auto [block, offset] = machine_->heap.find(memory.data());
  if (!block) {
    if (!allocator) refuseHostPointer(operation, address);
  } else if (block->owner != index_) {
    refuse(operation, address, " is memory of ", nameOf(block->owner), ", not of ", nameOf(index_));
  } else if (memory.size() > block->bytes - offset) {
    refuseOverrun(operation, memory);
  }
}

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
  admitCopy(route, copy);
  CpuBackend::copyOn(user, route, copy);
}

void EmulatedBackend::fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) {
  admitCopy(Route::zero, {memory, nullptr, bytes});
  CpuBackend::fillOn(user, memory, value, bytes);
}

void EmulatedBackend::copy(Route route, std::span<const Copy> copies, bool /*pinned*/, Lane lane) {
  queueCopies(route, copies, index_, lane);
}

void EmulatedBackend::sendInline(const Copy& copy) {
  const auto write = [to = copy.to](std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, to);
  };
  submit({{.function = &kSendingInline, .arguments = {copy.from, copy.bytes}},
          guarded(blocksOf(Route::upload, copy, index_), write)});
}

void EmulatedBackend::shift(const Copy& copy, std::byte* /*scratch*/) {
  const auto move = [this](std::span<const std::byte> bytes) {
    CpuBackend::shift(copyIn(bytes), nullptr);
  };
  submit({{.function = &kShifting, .arguments = std::as_bytes(std::span(&copy, 1))},
          guarded(blocksOf(Route::local, copy, index_), move)});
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

void EmulatedBackend::launchLater(Command&& kernel, std::span<const std::byte* const> memory) {
  Blocks used;
  for (const std::byte* const address : memory) machine_->heap.collect(address, 1, index_, used);
  submit({kernel.call, guarded(std::move(used), std::move(kernel.body))});
}

void EmulatedBackend::issueOn(Lane lane, Command&& command) {
  std::vector arguments(command.call.arguments.begin(), command.call.arguments.end());
  stream(lane).enqueue(
      [arguments = std::move(arguments), body = admit(std::move(command))] { body(arguments); });
}

std::unique_ptr<Graph> EmulatedBackend::makeGraph(const CommandList& list) {
  admit(Fault::allocation, ErrorCode::memoryAllocation, "graph");
  return std::make_unique<EmulatedGraph>(list);
}

Command::Body EmulatedBackend::admit(Command&& command) {
  const void* const code = command.call.function;
  if (code == &kCopying || code == &kSendingInline || code == &kShifting) {
    admit(Fault::copy, ErrorCode::unknown, "copy");
    return std::move(command.body);
  }
  admit(Fault::launch, ErrorCode::launchOutOfResources, "launch");
  if (!machine_->faults.strikes(Fault::trap)) return std::move(command.body);
  return [this](std::span<const std::byte> /*arguments*/) {
    machine_->queues.crash(deviceError(ErrorCode::launchFailure, "emulation", "a kernel on ",
                                       nameOf(index_), " trapped, as was asked for"));
  };
}

void EmulatedBackend::admit(Fault fault, ErrorCode code, const char* step) {
  machine_->queues.checkAlive();
  if (machine_->faults.strikes(fault)) {
    throw deviceError(code, "emulation", "a ", step, " on ", nameOf(index_),
                      " failed, as was asked for");
  }
}

void EmulatedBackend::admitCopy(Route route, const Copy& copy) {
  admit(Fault::copy, ErrorCode::unknown, "copy");
  blocksOf(route, copy, index_);
}

EmulatedHeap::Blocks EmulatedBackend::blocksOf(Route route, const Copy& copy, Memory source) {
  Blocks used;
  machine_->heap.collect(copy.to, copy.bytes, route == Route::download ? kHost : index_, used);
  machine_->heap.collect(copy.from, copy.bytes, route == Route::upload ? kHost : source, used);
  return used;
}

void EmulatedBackend::queueCopies(Route route, std::span<const Copy> copies, Memory source,
                                  Lane lane) {
  const bool areCommands = lane == Lane::work && mayBeHeld(route, copies);
  if (lane == Lane::work && !areCommands) flush();
  for (const Copy& copy : copies) {
    Command command{{.function = &kCopying, .arguments = std::as_bytes(std::span(&copy, 1))},
                    guarded(blocksOf(route, copy, source), doCopy)};
    areCommands ? submit(std::move(command)) : issueOn(lane, std::move(command));
  }
}

Command::Body EmulatedBackend::guarded(Blocks used, Command::Body body) {
  return [this, used = std::move(used), body = std::move(body)](std::span<const std::byte> bytes) {
    if (!std::ranges::all_of(used, [](const auto& block) { return block->usable.load(); })) {
      machine_->queues.crash(deviceError(ErrorCode::illegalAddress, "emulation", nameOf(index_),
                                         " used memory before its allocation or after its free"));
    }
    if (!machine_->queues.crashed()) body(bytes);
  };
}

Backends openEmulatedDevices(int count) {
  const auto machine = std::make_shared<EmulatedMachine>();
  Backends backends;
  for (int i = 0; i < count; ++i) backends.push_back(std::make_unique<EmulatedBackend>(machine, i));
  return backends;
}

}  // namespace mirrored::detail
