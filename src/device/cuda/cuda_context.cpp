#include "device/cuda/cuda_context.hpp"

#include "mirrored/device/errors.hpp"
#include "mirrored/device/message.hpp"

// The driver's error codes have the same numbers as the runtime's.

namespace mirrored::detail {
namespace {

// With no current context, it is the GPU on which the runtime would start one.
int currentOrdinal() {
  int ordinal = 0;
  checkCuda(cudaGetDevice(&ordinal), "cudaGetDevice");
  return ordinal;
}

[[noreturn]] void throwGone(int ordinal, CUresult state) {
  const char* const why = state == CUDA_ERROR_NOT_INITIALIZED
                              ? "this process was forked after CUDA had started, and cannot use "
                                "it; use Context(\"cpu\") here, or fork first"
                          : state == CUDA_ERROR_DEINITIALIZED
                              ? "CUDA has shut down, because the program is ending"
                              : "its CUDA context has been reset or destroyed, with all that was "
                                "on it; make a new Context";
  throw DeviceError(message("Context", "GPU ", ordinal, " is lost: ", why),
                    static_cast<int>(state));
}

}  // namespace

// The primary context is retained for good, as the runtime itself retains it.
CudaContext::CudaContext(int ordinal) : ordinal_(ordinal), handle_(current()) {
  if (handle_ != nullptr && currentOrdinal() == ordinal &&
      driver_->getId(handle_, &id_) == CUDA_SUCCESS)
    return;
  CUdevice device = 0;
  checkCuda(driver_->getDevice(&device, ordinal), "cuDeviceGet");
  checkCuda(driver_->retainPrimary(&handle_, device), "cuDevicePrimaryCtxRetain");
  checkCuda(driver_->getId(handle_, &id_), "cuCtxGetId");
}

// After a reset, a primary context comes back with the same handle and another id.
CUresult CudaContext::state() const noexcept {
  unsigned long long id = 0;
  const CUresult result = driver_->getId(handle_, &id);
  return result == CUDA_SUCCESS && id != id_ ? CUDA_ERROR_CONTEXT_IS_DESTROYED : result;
}

void CudaContext::checkAlive() const {
  if (const CUresult result = state(); result != CUDA_SUCCESS) throwGone(ordinal_, result);
}

CUcontext CudaContext::current() const {
  CUcontext context = nullptr;
  if (const CUresult result = driver_->getCurrent(&context); result != CUDA_SUCCESS)
    throwGone(ordinal_, result);
  return context;
}

bool CudaContext::isDisplaced() const {
  CUcontext context = current();
  return context != handle_ && context != nullptr && currentOrdinal() == ordinal_;
}

// cudaStreamGetDevice would need a driver for CUDA 12.8.
int CudaContext::ordinalOf(cudaStream_t stream) const {
  CUcontext owner = nullptr;
  checkCuda(driver_->getContextOfStream(stream, &owner), "cuStreamGetCtx");
  if (owner == handle_) return ordinal_;
  checkCuda(driver_->setCurrent(owner), "cuCtxSetCurrent");
  int ordinal = -1;
  const cudaError_t code = cudaGetDevice(&ordinal);
  driver_->setCurrent(handle_);
  checkCuda(code, "cudaGetDevice");
  return ordinal;
}

// cudaSetDevice cannot put back a context that is not a primary one, nor the lack of any.
CudaScope::CudaScope(const CudaContext& context) : driver_(*context.driver_) {
  context.checkAlive();
  outer_ = context.current();
  if (outer_ != context.handle_) {
    // A thread that has none, and whose GPU this is, keeps the context: switching takes time.
    restoresOuter_ = outer_ != nullptr || currentOrdinal() != context.ordinal_;
    checkCuda(driver_.setCurrent(context.handle_), "cuCtxSetCurrent");
  }
  driver_.exchangeCaptureMode(&mode_);
}

CudaScope::~CudaScope() {
  driver_.exchangeCaptureMode(&mode_);
  if (restoresOuter_) driver_.setCurrent(outer_);
}

bool isReached(const CudaContext& context, cudaEvent_t event) noexcept {
  bool reached = false;
  quietly([&] {
    const CudaScope scope(context);
    const cudaError_t code = cudaEventQuery(event);
    reached = code != cudaErrorNotReady && succeeded(code);
  });
  return reached;
}

}  // namespace mirrored::detail
