#include "device/cuda/cuda_stream.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

class CudaEvent final : public Event {
 public:
  explicit CudaEvent(int ordinal) : ordinal_(ordinal) {
    checkCuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreate");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { succeeded(cudaEventDestroy(event_)); }

  [[nodiscard]] cudaEvent_t get() const { return event_; }

  // A failed device never reaches the event; waiting for it then reports the failure.
  bool reached() override { return isReady(cudaEventQuery(event_)); }

  void wait() override {
    const CurrentDevice current(ordinal_);
    checkCuda(cudaEventSynchronize(event_), "waiting for queued work");
  }

 private:
  int ordinal_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace

cudaStream_t resolve(StreamRef stream) {
  if (stream.get() != nullptr) return stream.get();
  return stream.perThread() ? cudaStreamPerThread : cudaStreamLegacy;
}

CudaStream::CudaStream(int ordinal) : ordinal_(ordinal), owned_(true) {
  const CurrentDevice current(ordinal);
  checkCuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
}

CudaStream::CudaStream(int ordinal, StreamRef stream, const char* operation)
    : CudaStream(ordinal, resolve(stream)) {
  const CurrentDevice current(ordinal);
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  checkCuda(cudaStreamIsCapturing(stream_, &capture), "cudaStreamIsCapturing");
  if (capture != cudaStreamCaptureStatusNone) {
    refuse(operation, "the stream is capturing a graph, whose replays could not be tracked");
  }
#if CUDART_VERSION >= 12080
  int owner = ordinal;
  checkCuda(cudaStreamGetDevice(stream_, &owner), "cudaStreamGetDevice");
  if (owner != ordinal) {
    refuse(operation, "the stream belongs to GPU ", owner, ", the memory to GPU ", ordinal);
  }
#endif
}

CudaStream::~CudaStream() {
  if (owned_) succeeded(cudaStreamDestroy(stream_));
}

std::shared_ptr<Event> CudaStream::record() {
  const CurrentDevice current(ordinal_);
  auto event = std::make_shared<CudaEvent>(ordinal_);
  checkCuda(cudaEventRecord(event->get(), stream_), "cudaEventRecord");
  return event;
}

void CudaStream::enqueueWait(const std::shared_ptr<Event>& event) {
  const CurrentDevice current(ordinal_);
  checkCuda(cudaStreamWaitEvent(stream_, static_cast<CudaEvent&>(*event).get()),
            "cudaStreamWaitEvent");
}

void CudaStream::drain() {
  const CurrentDevice current(ordinal_);
  checkCuda(cudaStreamSynchronize(stream_), "waiting for queued work");
}

}  // namespace mirrored::detail
