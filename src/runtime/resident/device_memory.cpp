#include "mirrored/runtime/device_memory.hpp"

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/resident/buffer.hpp"
#include "runtime/transfer.hpp"

namespace mirrored {
namespace {

using namespace detail;

std::size_t padded(std::size_t bytes, std::size_t multiple) {
  if (multiple == 0) refuse("DeviceMemory", "padToMultiple is 0; use 1 for no padding");
  return checkedBytes("DeviceMemory", ceilDiv(bytes, multiple), multiple);
}

void checkBytes(const char* operation, std::size_t offset, std::size_t bytes,
                const DeviceMemory& memory) {
  if (offset <= memory.size() && bytes <= memory.size() - offset) return;
  throw std::out_of_range(message(operation, bytes, " bytes from offset ", offset, " exceed the ",
                                  memory.size(), " on ", nameOf(memory.device())));
}

// Checks a copy with a raw pointer, and tells whether there is anything to copy.
bool checkCopy(const char* operation, const void* pointer, std::size_t bytes, std::size_t offset,
               const DeviceMemory& memory) {
  checkBytes(operation, offset, bytes, memory);
  checkPointer(operation, pointer, bytes);
  return bytes != 0;
}

Range bytesAt(const Buffer& buffer, const std::byte* address, std::size_t bytes) {
  const auto offset = static_cast<std::size_t>(address - buffer.data());
  return {offset, offset + bytes};
}

Resident::Work copying(Buffer& buffer, Route route, Access access, const Copy& copy) {
  return {route, bytesAt(buffer, writes(access) ? copy.to : copy.from, copy.bytes),
          [&](Stream& user, Route way) { buffer.device.backend.copyOn(user, way, copy); }};
}

void copyWithin(Buffer& buffer, Access access, const Copy& copy, StreamRef stream,
                const char* operation, Buffer* source = nullptr) {
  const auto to = reinterpret_cast<std::uintptr_t>(copy.to);
  const auto from = reinterpret_cast<std::uintptr_t>(copy.from);
  if (to == from) return;
  if (Range{to, to + copy.bytes}.overlaps({from, from + copy.bytes})) {
    refuse(operation, "the source and the target of ", copy.bytes, " bytes overlap");
  }
  buffer.queue(access, stream, operation, copying(buffer, Route::local, access, copy), source);
}

// No one stream of the user's is ordered with the kernels on both devices.
void copyAcross(Buffer& target, Buffer& source, const Copy& copy) {
  source.device.backend.finish();
  target.device.backend.finish();
  Runtime& runtime = target.context.runtime();
  const Memory from = source.device.index;
  const Memory to = target.device.index;
  PendingUses reads;
  PendingUses writes;
  Call lock(runtime, "copyFromDevice");
  const std::size_t first = bytesAt(target, copy.to, copy.bytes).begin;
  copyBetweenDevices(runtime,
                     {from, const_cast<std::byte*>(copy.from), first, &reads, &source.label},
                     {to, copy.to, first, &writes, &target.label}, copy.bytes, runtime.stats);
  waitForConflicts(lock, writes, kEverything, Access::read);
}

void fill(Buffer& buffer, int value, std::size_t bytes, std::size_t offset, StreamRef stream) {
  const auto queue = [&](Stream& user, Route /*route*/) {
    buffer.device.backend.fillOn(user, buffer.data() + offset, value, bytes);
  };
  buffer.queue(Access::write, stream, "memset",
               {Route::zero, {offset, offset + bytes}, std::cref(queue)});
}

}  // namespace

DeviceMemory::DeviceMemory(std::size_t bytes, std::size_t padToMultiple, const Context& context,
                           int device)
    : context_(context), device_(device) {
  const std::size_t paddedBytes = padded(bytes, padToMultiple);
  context.runtime().checkedDevice(device, "DeviceMemory");
  if (bytes == 0) return;
  buffer_ = std::make_shared<Buffer>(context, device);
  buffer_->allocate(bytes, paddedBytes);
}

DeviceMemory::DeviceMemory(DeviceMemory&& other) noexcept = default;
DeviceMemory& DeviceMemory::operator=(DeviceMemory&& other) noexcept = default;
DeviceMemory::~DeviceMemory() = default;

std::size_t DeviceMemory::size() const noexcept { return buffer_ ? buffer_->size() : 0; }

std::size_t DeviceMemory::allocatedBytes() const noexcept {
  return buffer_ ? buffer_->paddedSize() : 0;
}

void* DeviceMemory::data() noexcept { return buffer_ ? buffer_->data() : nullptr; }
const void* DeviceMemory::data() const noexcept { return buffer_ ? buffer_->data() : nullptr; }

std::string DeviceMemory::name() const { return buffer_ ? buffer_->label.name : ""; }

void DeviceMemory::setName(std::string name) {
  if (buffer_) buffer_->label.name = std::move(name);
}

void DeviceMemory::copyFromHost(const void* source, std::size_t bytes, std::size_t offset,
                                StreamRef stream) {
  const char* const operation = "copyFromHost";
  if (!checkCopy(operation, source, bytes, offset, *this)) return;
  const Copy copy{buffer_->data() + offset, static_cast<const std::byte*>(source), bytes};
  buffer_->transfer(stream, operation, copying(*buffer_, Route::upload, Access::write, copy));
}

void DeviceMemory::copyToHost(void* target, std::size_t bytes, std::size_t offset,
                              StreamRef stream) const {
  const char* const operation = "copyToHost";
  if (!checkCopy(operation, target, bytes, offset, *this)) return;
  const Copy copy{static_cast<std::byte*>(target), buffer_->data() + offset, bytes};
  buffer_->transfer(stream, operation, copying(*buffer_, Route::download, Access::read, copy));
}

void DeviceMemory::copyFromDevice(const DeviceMemory& source, StreamRef stream) {
  checkSameBytes("copyFromDevice", source.size(), size());
  copyFromDevice(source, size(), 0, 0, stream);
}

void DeviceMemory::copyFromDevice(const DeviceMemory& source, std::size_t bytes, std::size_t offset,
                                  std::size_t sourceOffset, StreamRef stream) {
  const char* const operation = "copyFromDevice";
  checkBytes(operation, offset, bytes, *this);
  checkBytes(operation, sourceOffset, bytes, source);
  if (bytes == 0) return;
  checkSameContext(operation, context_.runtime(), source.context_.runtime());
  const Copy copy{buffer_->data() + offset, source.buffer_->data() + sourceOffset, bytes};
  if (source.device_ == device_) {
    copyWithin(*buffer_, Access::write, copy, stream, operation, source.buffer_.get());
  } else {
    copyAcross(*buffer_, *source.buffer_, copy);
  }
}

void DeviceMemory::copyFromDevice(const void* source, std::size_t bytes, std::size_t offset,
                                  StreamRef stream) {
  const char* const operation = "copyFromDevice";
  if (!checkCopy(operation, source, bytes, offset, *this)) return;
  const Copy copy{buffer_->data() + offset, static_cast<const std::byte*>(source), bytes};
  copyWithin(*buffer_, Access::write, copy, stream, operation);
}

void DeviceMemory::copyToDevice(void* target, std::size_t bytes, std::size_t offset,
                                StreamRef stream) const {
  const char* const operation = "copyToDevice";
  if (!checkCopy(operation, target, bytes, offset, *this)) return;
  const Copy copy{static_cast<std::byte*>(target), buffer_->data() + offset, bytes};
  copyWithin(*buffer_, Access::read, copy, stream, operation);
}

void DeviceMemory::memset(int value, StreamRef stream) {
  if (buffer_) fill(*buffer_, value, allocatedBytes(), 0, stream);
}

void DeviceMemory::memset(int value, std::size_t bytes, std::size_t offset, StreamRef stream) {
  checkBytes("memset", offset, bytes, *this);
  if (bytes != 0) fill(*buffer_, value, bytes, offset, stream);
}

void* DeviceMemory::release() {
  void* const address = data();
  if (address == nullptr) return nullptr;
  const Lock lock = context_.runtime().lock();
  Device& home = buffer_->device;
  home.released.emplace(address, std::move(buffer_));
  return address;
}

}  // namespace mirrored
