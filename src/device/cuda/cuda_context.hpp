#pragma once

#include "device/cuda/calls.hpp"
#include "device/cuda/driver.hpp"
#include "device/quietly.hpp"

namespace mirrored::detail {

/// A GPU, and the CUDA context that owns the library's streams, events and memory on it. A light
/// value, which stays safe to use after that context has gone.
class CudaContext {
 public:
  /// Takes this thread's current context if that is on the GPU, and otherwise its primary one.
  explicit CudaContext(int ordinal);

  [[nodiscard]] int ordinal() const { return ordinal_; }

  /// No other context of the process has had it, not even the same one before a reset.
  [[nodiscard]] unsigned long long id() const { return id_; }

  /// False after `cudaDeviceReset()`, once CUDA has shut down, and in a forked child. Its handles
  /// then dangle, and a call that is given one may crash.
  [[nodiscard]] bool isAlive() const noexcept { return state() == CUDA_SUCCESS; }

  /// Throws `DeviceError`, which says why, unless it is alive.
  void checkAlive() const;

  /// Whether this thread has another context of the same GPU current, whose default streams are
  /// not ordered with those of this one.
  [[nodiscard]] bool isDisplaced() const;

  /// The GPU that a stream belongs to. It needs a `CudaScope`.
  [[nodiscard]] int ordinalOf(cudaStream_t stream) const;

 private:
  friend class CudaScope;

  [[nodiscard]] CUresult state() const noexcept;
  [[nodiscard]] CUcontext current() const;

  const Driver* driver_ = &Driver::get();
  int ordinal_;
  CUcontext handle_ = nullptr;
  unsigned long long id_ = 0;
};

/// Readies this thread for the library's CUDA calls, every one of which needs it, and on leaving
/// the scope puts back what the caller had. It makes the context current, and starts none on
/// another GPU. It also relaxes the capture mode: otherwise, while any thread captures a graph, a
/// wait or an allocation here would fail and break that capture.
class CudaScope {
 public:
  /// Throws `DeviceError` unless the context is alive.
  explicit CudaScope(const CudaContext& context);
  CudaScope(const CudaScope&) = delete;
  CudaScope& operator=(const CudaScope&) = delete;
  ~CudaScope();

 private:
  const Driver& driver_;
  CUcontext outer_ = nullptr;
  bool restoresOuter_ = false;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Frees something of a context by `call`, which returns a `cudaError_t`, and ignores a failure. If
/// the context has gone, so has that thing.
template <std::invocable Call>
void release(const CudaContext& context, const Call& call) noexcept {
  if (!context.isAlive()) return;
  quietly([&] {
    const CudaScope scope(context);
    succeeded(call());
  });
}

/// Whether an event of a context has been reached. One of a device that has failed never is.
bool isReached(const CudaContext& context, cudaEvent_t event) noexcept;

}  // namespace mirrored::detail
