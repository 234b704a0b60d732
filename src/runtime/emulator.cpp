#include "mirrored/runtime/emulator.hpp"

#include "device/emulated/emulated_backend.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/runtime.hpp"

namespace mirrored {
namespace {

detail::EmulatedBackend& emulatedDevice(const Context& context, int device) {
  return static_cast<detail::EmulatedBackend&>(
      context.runtime().checkedDevice(device, "Emulator").backend);
}

detail::EmulatedMachine& machineOf(const Context& context) {
  return emulatedDevice(context, 0).machine();
}

}  // namespace

Emulator::Emulator(const Context& context) : context_(context) {
  if (context.runtime().kind != detail::DeviceKind::emulated) {
    detail::refuse("Emulator", "the context's devices are not emulated; use the spec emulated:N");
  }
}

void Emulator::failOnce(Fault fault, std::size_t nth) const {
  machineOf(context_).faults.arm(fault, nth, false);
}

void Emulator::failFrom(Fault fault, std::size_t nth) const {
  machineOf(context_).faults.arm(fault, nth, true);
}

void Emulator::stopFailing() const { machineOf(context_).faults.disarm(); }

std::size_t Emulator::failures() const { return machineOf(context_).faults.struck(); }

void Emulator::shuffle(std::uint64_t seed) const { machineOf(context_).queues.shuffle(seed); }

void Emulator::cutLink(int from, int to) const {
  const detail::Lock lock = context_.runtime().lock();
  emulatedDevice(context_, to).disconnect(emulatedDevice(context_, from));
  detail::Holders& peers = context_.runtime().device(to).peers;
  peers = peers.without(from);
}

std::size_t Emulator::liveAllocations() const {
  {
    const detail::Call lock(context_.runtime(), "liveAllocations");
    context_.runtime().batcher().freeSpares();
  }
  machineOf(context_).queues.runAll();
  return machineOf(context_).heap.blockCount();
}

}  // namespace mirrored
