#pragma once

#include <span>
#include <vector>

#include "mirrored/device/allocator.hpp"
#include "mirrored/runtime/device_memory.hpp"

namespace mirrored {

/// A cheap handle on the memory of one device, from `Context::memoryManager`. Copies block, are
/// ordered and throw as those of `DeviceMemory`. One into a given target throws
/// `std::invalid_argument` if the sizes differ, or if its device end is not on this device.
class MemoryManager {
 public:
  /// The manager of `device`. Throws `std::invalid_argument` if there is none.
  explicit MemoryManager(const Context& context = Context::global(), int device = 0);

  /// The context that it belongs to.
  [[nodiscard]] Context context() const noexcept { return context_; }
  /// The number in that context of the device that it serves.
  [[nodiscard]] int device() const noexcept { return device_; }
  /// That device's number for `cudaSetDevice`, or -1 if it is no GPU.
  [[nodiscard]] int cudaOrdinal() const { return context_.cudaOrdinal(device_); }

  /// Allocates as the constructor of `DeviceMemory` does.
  [[nodiscard]] DeviceMemory allocate(std::size_t bytes, std::size_t padToMultiple = 1) const;
  /// Frees what `DeviceMemory::release` gave, as its destructor would have. Null does nothing; any
  /// other address that this device has not released throws `std::invalid_argument`.
  void free(void* released) const;

  /// Uploads `source` into `target`.
  void copyHostToDevice(DeviceMemory& target, std::span<const std::byte> source,
                        StreamRef stream = {}) const;
  /// Uploads `source` into new memory.
  [[nodiscard]] DeviceMemory copyHostToDevice(std::span<const std::byte> source,
                                              StreamRef stream = {}) const;
  /// Downloads `source` into `target`.
  void copyDeviceToHost(std::span<std::byte> target, const DeviceMemory& source,
                        StreamRef stream = {}) const;
  /// Downloads `source` into new memory.
  [[nodiscard]] std::vector<std::byte> copyDeviceToHost(const DeviceMemory& source,
                                                        StreamRef stream = {}) const;
  /// Copies `source`, which may be on any device of the context, into `target`.
  void copyDeviceToDevice(DeviceMemory& target, const DeviceMemory& source,
                          StreamRef stream = {}) const;
  /// Copies `source` into new memory on this device, with as much room for padding.
  [[nodiscard]] DeviceMemory copyDeviceToDevice(const DeviceMemory& source,
                                                StreamRef stream = {}) const;

  /// Takes all later memory on this device from `allocator`, or from the library's pool if it is
  /// null; a GPU's textures and MPI halos are the exceptions. Memory goes back to where it came
  /// from. Waits for the device's skeletons, and gives up what the pool keeps for reuse.
  void setAllocator(std::shared_ptr<Allocator> allocator) const;

  /// Whether both serve the same device of the same context.
  friend bool operator==(const MemoryManager&, const MemoryManager&) = default;

 private:
  void checkServes(const DeviceMemory& memory, const char* operation) const;

  Context context_;
  int device_;
};

}  // namespace mirrored
