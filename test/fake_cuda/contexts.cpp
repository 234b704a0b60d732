// The fake's devices, contexts and errors, and the rule for captures.

#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "state.hpp"

namespace fake {
namespace {

struct ThreadState {
  CUcontext context = nullptr;
  int device = 0;
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  cudaError_t lastError = cudaSuccess;
};
thread_local ThreadState thisThread;

struct Failure {
  cudaError_t code;
};

CUcontext started(CUcontext context) {
  if (context->id != 0) return context;
  context->id = ++state().lastContextId;
  context->legacy = makeStream(context);
  context->perThread = makeStream(context);
  return context;
}

CUcontext primaryOf(int ordinal) {
  require(ordinal >= 0 && ordinal < kCards, cudaErrorInvalidDevice);
  return &state().contexts.at(static_cast<std::size_t>(ordinal));
}

void refuseForCapture(bool refuses) {
  if (refuses) state().isCaptureIntact = false;
  require(!refuses, cudaErrorStreamCaptureUnsupported);
}

int versionOfDriver() {
  const char* const chosen = std::getenv("FAKE_CUDA_DRIVER");
  return chosen == nullptr ? 12000 : std::stoi(chosen);
}

template <class Function>
void* entry(Function function) {
  return reinterpret_cast<void*>(+function);
}

/// A call as the driver for CUDA `version` has it, or null.
void* driverEntry(std::string_view name, [[maybe_unused]] unsigned version) {
#if CUDA_VERSION >= 12030
  if (name == "cuGraphAddDependencies")
    return version >= 12030 ? entry(cuGraphAddDependencies_v2) : nullptr;
#endif
  const std::map<std::string_view, void*> entries{
      {"cuFuncGetAttribute", entry(cuFuncGetAttribute)},
      {"cuLaunchKernelEx", entry(cuLaunchKernelEx)},
      {"cuGraphAddKernelNode", entry(cuGraphAddKernelNode)},
      {"cuGraphExecKernelNodeSetParams", entry(cuGraphExecKernelNodeSetParams)},
      {"cuCtxGetCurrent", entry([](CUcontext* to) {
         return driverCall("cuCtxGetCurrent", [=] { *to = thisThread.context; });
       })},
      {"cuCtxSetCurrent", entry([](CUcontext to) {
         return driverCall("cuCtxSetCurrent", [=] { thisThread.context = to; });
       })},
      {"cuCtxGetId", entry([](CUcontext context, unsigned long long* id) {
         return driverCall("cuCtxGetId",
                           [=] { require((*id = context->id) != 0, cudaErrorContextIsDestroyed); });
       })},
      {"cuDeviceGet", entry([](CUdevice* to, int ordinal) {
         return driverCall("cuDeviceGet", [=] { *to = primaryOf(ordinal)->ordinal; });
       })},
      {"cuDevicePrimaryCtxRetain", entry([](CUcontext* to, CUdevice device) {
         return driverCall("cuDevicePrimaryCtxRetain", [=] { *to = started(primaryOf(device)); });
       })},
      {"cuStreamGetCtx", entry([](CUstream stream, CUcontext* to) {
         return driverCall("cuStreamGetCtx", [=] { *to = resolve(stream).context; });
       })},
      {"cuThreadExchangeStreamCaptureMode", entry([](CUstreamCaptureMode* mode) {
         return driverCall("cuThreadExchangeStreamCaptureMode",
                           [=] { std::swap(*mode, thisThread.captureMode); });
       })}};
  return entries.contains(name) ? entries.at(name) : nullptr;
}

}  // namespace

// As in CUDA, the first call arranges the shutdown, which so precedes that of earlier globals.
State& state() {
  static State& all = *[] {
    std::atexit([] { state().ended = cudaErrorCudartUnloading; });
    pthread_atfork(nullptr, nullptr, [] { state().ended = cudaErrorInitializationError; });
    return new State;
  }();
  return all;
}

Machine& machine() { return state().machine; }

void misuse(const std::string& what) {
  std::fprintf(stderr, "fake CUDA: %s\n", what.c_str());
  std::abort();
}

void require(bool holds, cudaError_t code) {
  if (!holds) throw Failure{code};  // NOLINT(bugprone-std-exception-baseclass)
}

cudaError_t call(const char* name, Needs needs, const std::function<void()>& body) try {
  const std::scoped_lock lock(state().mutex);
  require(state().ended == cudaSuccess, state().ended);
  if (needs != Needs::nothing) {
    thisThread.context =
        started(thisThread.context != nullptr ? thisThread.context : primaryOf(thisThread.device));
  }
  refuseForCapture(needs == Needs::noCapture && state().capture == cudaStreamCaptureModeGlobal &&
                   thisThread.captureMode == CU_STREAM_CAPTURE_MODE_GLOBAL);
  if (const auto planned = machine().failsOnce.extract(name)) require(false, planned.mapped());
  body();
  return cudaSuccess;
} catch (const Failure& failure) {
  if (failure.code != cudaErrorNotReady) thisThread.lastError = failure.code;
  return failure.code;
}

CUresult driverCall(const char* name, const std::function<void()>& body) {
  const cudaError_t last = thisThread.lastError;
  const cudaError_t code = call(name, Needs::nothing, body);
  thisThread.lastError = last;
  return static_cast<CUresult>(code);
}

CUcontext currentContext() { return thisThread.context; }
bool hasContext(int ordinal) { return primaryOf(ordinal)->id != 0; }
int currentCard() { return thisThread.context == nullptr ? -1 : thisThread.context->ordinal; }

Capture::Capture(cudaStreamCaptureMode mode) {
  state().capture = mode;
  state().isCaptureIntact = true;
}
Capture::~Capture() { state().capture.reset(); }
bool Capture::isIntact() { return state().isCaptureIntact; }

OtherContext::OtherContext(int ordinal)
    : own_(started(&state().contexts.emplace_back(CUctx_st{ordinal}))),
      outer_(std::exchange(thisThread.context, own_)) {}
OtherContext::~OtherContext() { thisThread.context = outer_; }
bool OtherContext::isCurrent() const { return thisThread.context == own_; }

}  // namespace fake

using namespace fake;

cudaError_t cudaGetLastError() { return std::exchange(thisThread.lastError, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return thisThread.lastError; }
const char* cudaGetErrorName(cudaError_t /*error*/) { return "fake"; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an error of the fake runtime"; }

// It succeeds even when every other call fails.
cudaError_t cudaGetDeviceCount(int* count) {
  state();
  *count = kCards;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  return call(__func__, Needs::nothing,
              [=] { *device = currentCard() < 0 ? thisThread.device : currentCard(); });
}

cudaError_t cudaSetDevice(int device) {
  return call(__func__, Needs::nothing, [=] {
    thisThread.context = started(primaryOf(device));
    thisThread.device = device;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int /*device*/) {
  return call(__func__, Needs::nothing, [=] {
    const bool isSide =
        attr == cudaDevAttrMaxTexture1DWidth || attr == cudaDevAttrMaxTexture2DWidth;
    *value = attr == cudaDevAttrMemoryPoolsSupported ? static_cast<int>(machine().hasPools)
             : attr == cudaDevAttrMaxTexture2DHeight ? 65536
             : isSide                                ? 131072
                                                     : 16384;
  });
}

// It fails during a capture in any mode, whatever this thread's own.
cudaError_t cudaDeviceSynchronize() {
  return call(__func__, Needs::context, [] {
    refuseForCapture(state().capture.has_value());
    finishContext();
  });
}

cudaError_t cudaDeviceReset() {
  return call(__func__, Needs::context, [] {
    finishContext();
    currentContext()->id = 0;
    std::erase_if(state().blocks, [](const auto& entry) {
      const Block& block = *entry.second;
      if (!block.isValid() && block.kind != Block::Kind::registered) std::free(block.start);
      return !block.isValid();
    });
  });
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  return call(__func__, Needs::nothing, [=] { *driverVersion = versionOfDriver(); });
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned cudaVersion, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  return call(__func__, Needs::nothing, [=] {
    *funcPtr = std::cmp_greater(cudaVersion, versionOfDriver()) ? nullptr
                                                                : driverEntry(symbol, cudaVersion);
  });
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** funcPtr,
                                    unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  return call(__func__, Needs::nothing, [=] {
    *funcPtr =
        driverEntry(symbol, static_cast<unsigned>(std::min(CUDART_VERSION, versionOfDriver())));
  });
}
#endif

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t /*hStream*/, int* /*device*/) {
  return call(__func__, Needs::context, [] { require(false, cudaErrorCallRequiresNewerDriver); });
}
#endif
