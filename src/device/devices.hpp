#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/backend.hpp"

// Finding and opening devices.

namespace mirrored::detail {

using Backends = std::vector<std::unique_ptr<Backend>>;

Backends openCpuDevice();
Backends openEmulatedDevices(int count);
/// One device for each ordinal. Throws `DeviceError` if CUDA cannot be used.
Backends openCudaDevices(std::span<const int> ordinals);

/// Whether this build has CUDA and the machine a driver and a GPU.
bool cudaIsUsable();
/// These two throw `DeviceError` if CUDA cannot be used.
int cudaDeviceCount();
int currentCudaDevice();

/// The devices that a spec such as `cuda:0,2` names.
Backends openDevices(std::string_view spec);

/// `spec`, with the choice of the current GPU replaced by one of `gpus` for that rank.
std::string specOfProcess(std::string_view spec, int rankOnNode, int gpus);

}  // namespace mirrored::detail
