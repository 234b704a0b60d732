#include <map>
#include <mutex>

#include "device/cuda/cuda_stream.hpp"

// A GPU tells only the time between two events. So each context has an anchor, an event whose time
// on the host's clock is known.
namespace mirrored::detail {
namespace {

using TimedEvent = std::shared_ptr<CUevent_st>;

struct Anchor {
  TimedEvent event;
  Clock::time_point time;
  std::mutex mutex;
};

TimedEvent recordTimed(const CudaStream& stream) {
  cudaEvent_t created = nullptr;
  checkCuda(cudaEventCreate(&created), "cudaEventCreate");
  TimedEvent event(created, [context = stream.context()](cudaEvent_t old) {
    release(context, [=] { return cudaEventDestroy(old); });
  });
  checkCuda(cudaEventRecord(created, stream.get()), "cudaEventRecord");
  return event;
}

// Never destroyed, because stamps are read at exit.
Anchor& anchorOf(const CudaContext& context) {
  static std::mutex mutex;
  static auto& anchors = *new std::map<unsigned long long, Anchor>;
  const std::scoped_lock lock(mutex);
  Anchor& anchor = anchors[context.id()];
  const std::scoped_lock anchorLock(anchor.mutex);
  if (!anchor.event) {
    CudaStream idle(context);
    anchor.event = recordTimed(idle);
    idle.synchronize();
    anchor.time = Clock::now();
  }
  return anchor;
}

class CudaStamp final : public Stamp {
 public:
  explicit CudaStamp(const CudaStream& stream)
      : context_(stream.context()), anchor_(anchorOf(context_)), event_(recordTimed(stream)) {}

  std::optional<Clock::time_point> time() override {
    const std::scoped_lock lock(anchor_.mutex);
    if (!isReached(context_, event_.get())) return {};
    const CudaScope scope(context_);
    float milliseconds = 0;
    if (!succeeded(cudaEventElapsedTime(&milliseconds, anchor_.event.get(), event_.get())))
      return {};
    const Clock::time_point time =
        anchor_.time + std::chrono::round<Clock::duration>(
                           std::chrono::duration<double, std::milli>(milliseconds));
    if (milliseconds > 1000) {  // a float keeps microseconds only for some seconds
      anchor_.event = event_;
      anchor_.time = time;
    }
    return time;
  }

 private:
  CudaContext context_;
  Anchor& anchor_;
  TimedEvent event_;
};

}  // namespace

std::shared_ptr<Stamp> CudaStream::stamp() {
  const CudaScope scope(context_);
  return std::make_shared<CudaStamp>(*this);
}

}  // namespace mirrored::detail
