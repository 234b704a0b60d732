#include "device/cuda/driver.hpp"

#include <type_traits>

#include "device/cuda/calls.hpp"

namespace mirrored::detail {
namespace {

template <class Function>
  requires std::is_function_v<Function>
void lookUp(Function*& function, const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  checkCuda(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault), name);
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
  return driver;
}

}  // namespace

const Driver& Driver::get() {
  static const Driver driver = lookUpAll();
  return driver;
}

}  // namespace mirrored::detail
