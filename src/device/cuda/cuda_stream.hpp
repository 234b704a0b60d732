#pragma once

#include "device/cuda/calls.hpp"
#include "device/stream.hpp"
#include "mirrored/device/stream_ref.hpp"

namespace mirrored::detail {

class CudaStream final : public Stream {
 public:
  /// Creates a non-blocking stream on a GPU.
  explicit CudaStream(int ordinal);
  /// Borrows the user's stream. Throws `std::invalid_argument` if it cannot serve that GPU.
  CudaStream(int ordinal, StreamRef stream);
  ~CudaStream() override;

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  std::shared_ptr<Event> record() override;

 private:
  void enqueueWait(const std::shared_ptr<Event>& event) override;
  void drain() override;

  int ordinal_;
  bool owned_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace mirrored::detail
