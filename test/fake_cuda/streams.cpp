// The fake's streams and events.

#include <algorithm>

#include "state.hpp"

namespace fake {

cudaStream_t makeStream(CUcontext context) {
  return &state().streams.emplace_back(
      CUstream_st{{context}, std::make_unique<mirrored::detail::EmulatedStream>(state().queues)});
}

CUstream_st& resolve(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return valid(currentContext()->legacy);
  return valid(stream == cudaStreamPerThread ? currentContext()->perThread : stream);
}

mirrored::detail::EmulatedStream& queueOf(cudaStream_t stream) {
  require(resolve(stream).context == currentContext(), cudaErrorInvalidResourceHandle);
  return *resolve(stream).queue;
}

void finishContext() {
  for (const CUstream_st& stream : state().streams) {
    if (stream.context == currentContext()) stream.queue->synchronize();
  }
}

std::function<void()> needing(std::vector<std::shared_ptr<Block>> blocks,
                              std::function<void()> work) {
  return [blocks = std::move(blocks), work = std::move(work)] {
    if (std::ranges::any_of(blocks, [](const auto& block) { return block && !block->isUsable; }))
      misuse("work uses memory before its allocation or after its free");
    work();
  };
}

void enqueue(cudaStream_t stream, std::vector<std::shared_ptr<Block>> blocks,
             std::function<void()> work) {
  queueOf(stream).enqueue(needing(std::move(blocks), std::move(work)));
}

}  // namespace fake

using namespace fake;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  return call(__func__, Needs::context, [=] { *pStream = makeStream(currentContext()); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__, Needs::context, [=] { valid(stream).isDestroyed = true; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__, Needs::noCapture, [=] { resolve(stream).queue->synchronize(); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return call(__func__, Needs::context, [=] {
    resolve(stream);
    *pCaptureStatus = cudaStreamCaptureStatusNone;
  });
}

// The event may be another card's.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call(__func__, Needs::context, [=] { queueOf(stream).waitFor(valid(event).fence); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call(__func__, Needs::context,
              [=] { *event = &state().events.emplace_back(CUevent_st{{currentContext()}}); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, Needs::context, [=] { valid(event) = {{event->context, 0, true}}; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, Needs::context, [=] {
    require(valid(event).context == resolve(stream).context, cudaErrorInvalidResourceHandle);
    event->fence = resolve(stream).queue->markExactly();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, Needs::noCapture,
              [=] { require(valid(event).fence.reached(), cudaErrorNotReady); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, Needs::noCapture, [=] { valid(event).fence.wait(); });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return call(__func__, Needs::noCapture, [=] {
    require(valid(start).context == valid(end).context, cudaErrorInvalidResourceHandle);
    *ms = 0;
  });
}
