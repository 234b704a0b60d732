#pragma once

#include <cuda.h>

namespace mirrored::detail {

/// The calls of CUDA's driver that its runtime has no counterpart of, or only a slower one. They
/// are looked up through the runtime, so that a program starts on a machine with no driver. Any
/// driver for CUDA 12.0 has them.
struct Driver {
  /// Throws `DeviceError` the first time if there is no driver.
  static const Driver& get();

  decltype(&cuCtxGetCurrent) getCurrent;
  decltype(&cuCtxSetCurrent) setCurrent;
  decltype(&cuCtxGetId) getId;
  decltype(&cuDeviceGet) getDevice;
  decltype(&cuDevicePrimaryCtxRetain) retainPrimary;
  decltype(&cuStreamGetCtx) getContextOfStream;
  decltype(&cuThreadExchangeStreamCaptureMode) exchangeCaptureMode;
};

}  // namespace mirrored::detail
