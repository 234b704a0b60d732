#pragma once

struct CUstream_st;

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define MIRRORED_DETAIL_PER_THREAD_STREAM true
#else
#define MIRRORED_DETAIL_PER_THREAD_STREAM false
#endif

namespace mirrored {

/// A `cudaStream_t`, with stream 0 meaning what it means in the caller's source file.
class StreamRef {
 public:
  /// Refers to `stream`. Leave `perThread` out: a default argument is evaluated in the caller's
  /// file, and so follows its `--default-stream` option.
  StreamRef(CUstream_st* stream = nullptr, bool perThread = MIRRORED_DETAIL_PER_THREAD_STREAM)
      : stream_(stream), perThread_(perThread) {}

  /// The `cudaStream_t` as it was given.
  [[nodiscard]] CUstream_st* get() const { return stream_; }

  /// Whether stream 0 is the calling thread's stream rather than the legacy one.
  [[nodiscard]] bool perThread() const { return perThread_; }

 private:
  CUstream_st* stream_;
  bool perThread_;
};

}  // namespace mirrored
