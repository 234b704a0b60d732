#pragma once

#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/context.hpp"

namespace mirrored {

namespace detail {
class Buffer;
}  // namespace detail

/// Uninitialised bytes on one device, with no mirror. Move-only; share it by `std::shared_ptr`.
/// It counts towards the memory limit, and is never evicted.
///
/// Copies and fills run on `stream`, after earlier ones of this memory and the device's queued
/// skeletons, and before later ones. Those with the host block; the others are only queued. A range
/// beyond `size()` throws `std::out_of_range`; a null pointer, overlapping ranges or mixed contexts
/// throw `std::invalid_argument`. Nothing is copied then.
class DeviceMemory {
 public:
  /// Allocates `bytes`, rounded up to a multiple of `padToMultiple`, ready for any stream. Evicts
  /// to make room, or throws `OutOfMemory`. Throws `std::invalid_argument` for a pad of 0 or an
  /// unknown device, and `std::length_error` if the rounded size is no `std::size_t`.
  explicit DeviceMemory(std::size_t bytes, std::size_t padToMultiple = 1,
                        const Context& context = Context::global(), int device = 0);
  /// The same with no padding.
  DeviceMemory(std::size_t bytes, const Context& context, int device = 0)
      : DeviceMemory(bytes, 1, context, device) {}
  /// Takes the memory; `other` is left empty.
  DeviceMemory(DeviceMemory&& other) noexcept;
  /// Frees its own memory and takes that of `other`, which is left empty.
  DeviceMemory& operator=(DeviceMemory&& other) noexcept;
  /// Waits for all work on the device, as `cudaFree` does, and frees the memory.
  ~DeviceMemory();

  /// The bytes that were asked for.
  [[nodiscard]] std::size_t size() const noexcept;
  /// The bytes that a kernel may use: `size()` and the padding.
  [[nodiscard]] std::size_t allocatedBytes() const noexcept;
  /// Whether `size()` is 0.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// The address on the device, aligned to 256 bytes; null if empty.
  [[nodiscard]] void* data() noexcept;
  /// The same, read-only.
  [[nodiscard]] const void* data() const noexcept;
  /// The context that it belongs to.
  [[nodiscard]] Context context() const noexcept { return context_; }
  /// Its device's number in that context.
  [[nodiscard]] int device() const noexcept { return device_; }

  /// What a trace calls it; empty unless it was given one.
  [[nodiscard]] std::string name() const;
  /// Gives it a name, which may be any text. Empty memory moves nothing, and keeps none.
  void setName(std::string name);

  /// Uploads `bytes` to `offset`.
  void copyFromHost(const void* source, std::size_t bytes, std::size_t offset = 0,
                    StreamRef stream = {});
  /// Downloads `bytes` from `offset`.
  void copyToHost(void* target, std::size_t bytes, std::size_t offset = 0,
                  StreamRef stream = {}) const;

  /// Copies all of `source`. Throws `std::invalid_argument` if the sizes differ.
  void copyFromDevice(const DeviceMemory& source, StreamRef stream = {});
  /// Copies `bytes` from `sourceOffset` to `offset`. A source on another device makes it block
  /// until all the work on both is done.
  void copyFromDevice(const DeviceMemory& source, std::size_t bytes, std::size_t offset,
                      std::size_t sourceOffset, StreamRef stream = {});
  /// Copies `bytes` from an address on the same device to `offset`.
  void copyFromDevice(const void* source, std::size_t bytes, std::size_t offset = 0,
                      StreamRef stream = {});
  /// Copies `bytes` from `offset` to an address on the same device.
  void copyToDevice(void* target, std::size_t bytes, std::size_t offset = 0,
                    StreamRef stream = {}) const;
  /// Pass the memory itself, or its `data()`.
  void copyFromDevice(const DeviceMemory*, std::size_t, std::size_t = 0, StreamRef = {}) = delete;
  /// Pass its `data()`.
  void copyToDevice(DeviceMemory*, std::size_t, std::size_t = 0, StreamRef = {}) const = delete;

  /// Sets every byte, those of the padding too.
  void memset(int value, StreamRef stream = {});
  /// Sets `bytes` from `offset`.
  void memset(int value, std::size_t bytes, std::size_t offset, StreamRef stream = {});

  /// Hands the address over, and is left empty. The memory and its context live until
  /// `MemoryManager::free` is given that address.
  [[nodiscard]] void* release();

  /// For the library's own use.
  [[nodiscard]] detail::Buffer* buffer() const { return buffer_.get(); }

 private:
  Context context_;
  int device_;
  std::shared_ptr<detail::Buffer> buffer_;  // null if empty
};

}  // namespace mirrored
