#pragma once

#include "device/cuda/cuda_context.hpp"
#include "device/stream.hpp"
#include "mirrored/device/stream_ref.hpp"

namespace mirrored::detail {

class CudaStream final : public Stream {
 public:
  /// Creates a non-blocking stream on a GPU.
  explicit CudaStream(const CudaContext& context);
  /// Borrows a stream that is known to serve that GPU.
  CudaStream(const CudaContext& context, cudaStream_t stream)
      : context_(context), owned_(false), stream_(stream) {}
  /// Borrows the user's stream. Throws `std::invalid_argument` if it cannot serve that GPU.
  CudaStream(const CudaContext& context, StreamRef stream, const char* operation);
  ~CudaStream() override;

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  [[nodiscard]] const CudaContext& context() const { return context_; }
  std::shared_ptr<Event> record() override;
  std::shared_ptr<Stamp> stamp() override;

 private:
  void enqueueWait(const std::shared_ptr<Event>& event) override;
  void drain() override;

  CudaContext context_;
  bool owned_;
  cudaStream_t stream_ = nullptr;
};

/// The handle, with stream 0 spelt out.
cudaStream_t resolve(StreamRef stream);

/// The handle of a stream that a CUDA backend gave.
inline cudaStream_t handleOf(Stream& stream) { return static_cast<CudaStream&>(stream).get(); }

}  // namespace mirrored::detail
