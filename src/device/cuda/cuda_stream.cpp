#include "device/cuda/cuda_stream.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

class CudaEvent final : public Event {
 public:
  explicit CudaEvent(const CudaContext& context) : context_(context) {
    checkCuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreate");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override {
    release(context_, [&] { return cudaEventDestroy(event_); });
  }

  [[nodiscard]] cudaEvent_t get() const { return event_; }
  [[nodiscard]] const CudaContext& context() const { return context_; }

  // A failed device never reaches the event; waiting for it then reports the failure.
  bool reached() override { return isReached(context_, event_); }

  void wait() override {
    const CudaScope scope(context_);
    checkCuda(cudaEventSynchronize(event_), "waiting for queued work");
  }

 private:
  CudaContext context_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace

cudaStream_t resolve(StreamRef stream) {
  if (stream.get() != nullptr) return stream.get();
  return stream.perThread() ? cudaStreamPerThread : cudaStreamLegacy;
}

CudaStream::CudaStream(const CudaContext& context) : context_(context), owned_(true) {
  const CudaScope scope(context);
  checkCuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
}

CudaStream::CudaStream(const CudaContext& context, StreamRef stream, const char* operation)
    : CudaStream(context, resolve(stream)) {
  if ((stream_ == cudaStreamLegacy || stream_ == cudaStreamPerThread) && context.isDisplaced()) {
    refuse(
        operation,
        "this thread has another CUDA context current than the one in which the Context "
        "was made, and their default streams are not ordered. Make that one current again, or make "
        "a Context in this one");
  }
  const CudaScope scope(context);
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  checkCuda(cudaStreamIsCapturing(stream_, &capture), "cudaStreamIsCapturing");
  if (capture != cudaStreamCaptureStatusNone) {
    refuse(operation, "the stream is capturing a graph, whose replays could not be tracked");
  }
  if (const int owner = context.ordinalOf(stream_); owner != context.ordinal()) {
    refuse(operation, "the stream belongs to GPU ", owner, ", the memory to GPU ",
           context.ordinal());
  }
}

CudaStream::~CudaStream() {
  if (owned_) release(context_, [&] { return cudaStreamDestroy(stream_); });
}

std::shared_ptr<Event> CudaStream::record() {
  const CudaScope scope(context_);
  auto event = std::make_shared<CudaEvent>(context_);
  checkCuda(cudaEventRecord(event->get(), stream_), "cudaEventRecord");
  return event;
}

void CudaStream::enqueueWait(const std::shared_ptr<Event>& event) {
  const CudaScope scope(context_);
  const auto& awaited = static_cast<const CudaEvent&>(*event);
  awaited.context().checkAlive();  // it may be another GPU's
  checkCuda(cudaStreamWaitEvent(stream_, awaited.get()), "cudaStreamWaitEvent");
}

void CudaStream::drain() {
  const CudaScope scope(context_);
  checkCuda(cudaStreamSynchronize(stream_), "waiting for queued work");
}

}  // namespace mirrored::detail
