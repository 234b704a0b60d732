// The fake's streams, events and kernels.

#include <algorithm>
#include <cstring>

#include "device/cuda/copy_kernel.hpp"
#include "device/stale_memory.hpp"
#include "mirrored/device/cuda_check.hpp"
#include "state.hpp"

namespace fake {
namespace {

/// Where the host has the memory that a kernel sees at `address`.
std::byte* onHost(const void* address) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) & kRegisteredOffset;
  return const_cast<std::byte*>(static_cast<const std::byte*>(address)) - offset;
}

/// The block that a kernel on the current card finds at `address`.
std::shared_ptr<Block> reachedByKernel(const void* address) {
  std::shared_ptr<Block> block = blockAt(onHost(address));
  if (!block) misuse("a kernel uses pageable memory");
  if ((block->kind == Block::Kind::registered) != (onHost(address) != address))
    misuse("a kernel uses the host's address of registered memory");
  if (block->kind == Block::Kind::device && block->context != currentContext())
    misuse("a kernel uses the memory of another card or context");
  return block;
}

}  // namespace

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

void enqueue(cudaStream_t stream, std::vector<std::shared_ptr<Block>> blocks,
             std::function<void()> work) {
  queueOf(stream).enqueue([blocks = std::move(blocks), work = std::move(work)] {
    if (std::ranges::any_of(blocks, [](const auto& block) { return block && !block->isUsable; }))
      misuse("work uses memory before its allocation or after its free");
    work();
  });
}

cudaError_t launch(cudaStream_t stream, const std::vector<const void*>& memory,
                   std::function<void()> kernel) {
  return call("cudaLaunchKernel", Needs::context, [&] {
    queueOf(stream);
    std::vector<std::shared_ptr<Block>> blocks;
    for (const void* const address : memory) {
      if (address != nullptr) blocks.push_back(reachedByKernel(address));
    }
    enqueue(stream, std::move(blocks), std::move(kernel));
  });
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

// The library's two kernels. With these defined, the linker leaves out the ones that nvcc made.
namespace mirrored::detail {

void launchCopyKernel(std::span<const Copy> copies, cudaStream_t stream) {
  std::vector<const void*> memory{copies.data()};
  for (const Copy& copy : copies) memory.insert(memory.end(), {copy.to, copy.from});
  const auto kernel = [copies] {  // it reads the list when it runs
    for (const auto& [to, from, bytes] : copies) {
      from == nullptr ? static_cast<void>(std::memset(to, 0, bytes))
                      : copyStale(onHost(to), onHost(from), bytes);
    }
  };
  checkCuda(launch(stream, memory, kernel), "launching scattered copies");
}

void launchInlineCopy(const Copy& copy, cudaStream_t stream) {
  const auto kernel = [to = copy.to, bytes = std::vector(copy.from, copy.from + copy.bytes)] {
    std::ranges::copy(bytes, to);
  };
  checkCuda(launch(stream, {copy.to}, kernel), "launching a small upload");
}

}  // namespace mirrored::detail
