#include "device/cuda/driver.hpp"

#include <type_traits>

#include "device/cuda/calls.hpp"

namespace mirrored::detail {
namespace {

template <class Function>
  requires std::is_function_v<Function>
void lookUp(Function*& function, const char* name, [[maybe_unused]] unsigned version = 12000) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  checkCuda(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault), name);
#else
  checkCuda(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), name);
#endif
  if (address == nullptr) checkCuda(cudaErrorCallRequiresNewerDriver, name);
  function = reinterpret_cast<Function*>(address);
}

Driver lookUpAll() {
  Driver driver{};
  lookUp(driver.getCurrent, "cuCtxGetCurrent");
  lookUp(driver.setCurrent, "cuCtxSetCurrent");
  lookUp(driver.getId, "cuCtxGetId");
  lookUp(driver.getDevice, "cuDeviceGet");
  lookUp(driver.retainPrimary, "cuDevicePrimaryCtxRetain");
  lookUp(driver.getContextOfStream, "cuStreamGetCtx");
  lookUp(driver.exchangeCaptureMode, "cuThreadExchangeStreamCaptureMode");
  lookUp(driver.getFunctionAttribute, "cuFuncGetAttribute");
  lookUp(driver.launchKernel, "cuLaunchKernelEx");
  lookUp(driver.addKernelNode, "cuGraphAddKernelNode");
  lookUp(driver.setKernelNode, "cuGraphExecKernelNodeSetParams");
#if CUDA_VERSION >= 12030
  // An older driver has a call of the same name that takes no kinds of edges.
  int version = 0;
  checkCuda(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
  if (version >= 12030) lookUp(driver.addEdges, "cuGraphAddDependencies", 12030);
#endif
  return driver;
}

}  // namespace

const Driver& Driver::get() {
  static const Driver driver = lookUpAll();
  return driver;
}

}  // namespace mirrored::detail
