#include <map>
#include <mutex>

#include "device/cuda/cuda_stream.hpp"

// A GPU tells only the time between two events. So each GPU has an anchor, an event whose time on
// the host's clock is known.
namespace mirrored::detail {
namespace {

using TimedEvent = std::shared_ptr<CUevent_st>;

struct Anchor {
  TimedEvent event;
  Clock::time_point time;
  std::mutex mutex;
};

TimedEvent recordTimed(cudaStream_t stream) {
  cudaEvent_t created = nullptr;
  checkCuda(cudaEventCreate(&created), "cudaEventCreate");
  TimedEvent event(created, [](cudaEvent_t old) { succeeded(cudaEventDestroy(old)); });
  checkCuda(cudaEventRecord(created, stream), "cudaEventRecord");
  return event;
}

// Never destroyed, because stamps are read at exit.
Anchor& anchorOf(int ordinal) {
  static std::mutex mutex;
  static auto& anchors = *new std::map<int, Anchor>;
  const std::scoped_lock lock(mutex);
  Anchor& anchor = anchors[ordinal];
  const std::scoped_lock anchorLock(anchor.mutex);
  if (!anchor.event) {
    CudaStream idle(ordinal);
    anchor.event = recordTimed(idle.get());
    idle.synchronize();
    anchor.time = Clock::now();
  }
  return anchor;
}

class CudaStamp final : public Stamp {
 public:
  CudaStamp(Anchor& anchor, cudaStream_t stream) : anchor_(anchor), event_(recordTimed(stream)) {}

  std::optional<Clock::time_point> time() override {
    const std::scoped_lock lock(anchor_.mutex);
    float milliseconds = 0;
    if (!isReady(cudaEventQuery(event_.get())) ||
        !succeeded(cudaEventElapsedTime(&milliseconds, anchor_.event.get(), event_.get())))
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
  Anchor& anchor_;
  TimedEvent event_;
};

}  // namespace

std::shared_ptr<Stamp> CudaStream::stamp() {
  const CurrentDevice current(ordinal_);
  return std::make_shared<CudaStamp>(anchorOf(ordinal_), stream_);
}

}  // namespace mirrored::detail
