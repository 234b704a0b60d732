#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "mirrored/device/errors.hpp"

namespace mirrored {

class MemoryManager;

namespace detail {
class Runtime;
}  // namespace detail

/// The traffic in one direction.
struct TransferCount {
  std::uint64_t copies = 0;  ///< Contiguous runs, however they were batched.
  std::uint64_t bytes = 0;   ///< Their total size.

  /// Compares both numbers.
  friend bool operator==(const TransferCount&, const TransferCount&) = default;
};

/// Transfers in each direction, counted when they are queued.
struct Stats {
  TransferCount toDevice;        ///< From the host to a device.
  TransferCount toHost;          ///< From a device to the host.
  TransferCount betweenDevices;  ///< From one device to another.

  /// Compares all three directions.
  friend bool operator==(const Stats&, const Stats&) = default;
};

/// A cheap shared handle on a set of devices, numbered from 0. All members are thread-safe.
class Context {
 public:
  /// Opens the devices of `spec`: `auto`, `cpu`, `cuda`, `cuda:all`, `cuda:0,2` or `emulated:N`.
  /// Throws `std::invalid_argument` for a bad spec, `DeviceError` if CUDA cannot be used.
  explicit Context(std::string_view spec);
  /// For the library's own use.
  explicit Context(std::shared_ptr<detail::Runtime> runtime) : runtime_(std::move(runtime)) {}
  /// Shares the devices. Moving does too, so a handle is never empty.
  Context(const Context&) = default;
  /// Shares the devices.
  Context& operator=(const Context&) = default;

  /// The default context, made on first use from `MIRRORED_DEVICES`, or else `auto`. A destructor
  /// that runs at exit after its devices have gone gets `cpu`.
  static const Context& global();

  /// The context of one of several processes on a machine. If `MIRRORED_DEVICES` is `auto` or
  /// `cuda` it has the GPU `rankOnNode`, modulo their number. It is `global()` too, unless that was
  /// made earlier on another GPU. Throws `std::invalid_argument` for a negative rank.
  static Context ofProcess(int rankOnNode);

  /// How many devices there are; `cpu` has one.
  [[nodiscard]] int deviceCount() const;
  /// Whether the devices are GPUs.
  [[nodiscard]] bool isCuda() const;
  /// The device's number for `cudaSetDevice`, or -1 if it is no GPU.
  [[nodiscard]] int cudaOrdinal(int device = 0) const;

  /// A handle on the device's memory; include `memory_manager.hpp` to use it.
  [[nodiscard]] MemoryManager memoryManager(int device = 0) const;

  /// Blocks until the library's queued work is done. Throws `DeviceError` if any of it failed.
  void synchronize() const;

  /// What containers, buffers and textures have moved since the context was made or `resetStats()`
  /// was called.
  [[nodiscard]] Stats stats() const;
  /// The same for what `stats()` leaves out: the partial results that reductions and scans pass
  /// between devices and through the host, the results that they return, and the lists of what
  /// indices name.
  [[nodiscard]] Stats partialResultStats() const;

  /// Sets all the counters to zero.
  void resetStats() const;

  /// Caps `allocatedBytes` on each device, and evicts copies to meet it. `SIZE_MAX` lifts the cap.
  void setMemoryLimit(std::size_t bytesPerDevice) const;
  /// The device memory that live containers, buffers and textures hold.
  [[nodiscard]] std::size_t allocatedBytes(int device = 0) const;

  /// Whether both are handles on the same context.
  friend bool operator==(const Context&, const Context&) = default;

  /// For the library's own use.
  [[nodiscard]] detail::Runtime& runtime() const { return *runtime_; }

 private:
  std::shared_ptr<detail::Runtime> runtime_;
};

}  // namespace mirrored
