#pragma once

#include <cuda.h>

namespace mirrored::detail {

/// The calls of CUDA's driver that its runtime has no counterpart of, or only a slower one. They
/// are looked up through the runtime, so that a program starts on a machine with no driver. Any
/// driver for CUDA 12.0 has them, unless they say otherwise.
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

  // These take a `CUfunction`, which means the same to every copy of the runtime.
  decltype(&cuFuncGetAttribute) getFunctionAttribute;
  decltype(&cuLaunchKernelEx) launchKernel;
  decltype(&cuGraphAddKernelNode) addKernelNode;
  decltype(&cuGraphExecKernelNodeSetParams) setKernelNode;
#if CUDA_VERSION >= 12030
  decltype(&cuGraphAddDependencies_v2) addEdges;  ///< Null before the driver for CUDA 12.3.
#endif
};

}  // namespace mirrored::detail
