#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>

#include <mirrored/runtime/context.hpp>

namespace samples {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Makes the GPU of one of the global context's devices the current one.
inline void useDevice(int device) {
  check(cudaSetDevice(mirrored::Context::global().cudaOrdinal(device)));
}

/// A non-blocking stream on the current GPU.
class Stream {
 public:
  Stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace samples
