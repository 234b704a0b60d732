#pragma once

#include <cuda.h>

#include <deque>
#include <mutex>
#include <optional>

#include "device/emulated/emulated_stream.hpp"
#include "fake_cuda.hpp"

// What the fake's calls share. Handles are never freed, so that a dangling one can be recognised.

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st {
  int ordinal = 0;
  unsigned long long id = 0;  ///< 0 until it is started, and after a reset.
  cudaStream_t legacy = nullptr;
  cudaStream_t perThread = nullptr;
};

namespace fake {

/// Something that ends with its context, if it is not destroyed before.
struct Handle {
  CUcontext context;
  unsigned long long contextId = context->id;
  bool isDestroyed = false;

  [[nodiscard]] bool isValid() const { return !isDestroyed && contextId == context->id; }
};

}  // namespace fake

struct CUstream_st : fake::Handle {
  std::unique_ptr<mirrored::detail::EmulatedStream> queue;
};

struct CUevent_st : fake::Handle {
  mirrored::detail::Fence fence{};
};

struct CUmemPoolHandle_st : fake::Handle {
  bool isShared = false;
};

struct cudaArray : fake::Handle {
  cudaExtent extent{};
  std::size_t texelBytes = 0;
  std::vector<std::byte> texels{};
};
// NOLINTEND(readability-identifier-naming)

namespace fake {

struct Block : Handle {
  enum class Kind : std::uint8_t { device, pinned, registered };
  Kind kind = Kind::device;
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  cudaMemPool_t pool = nullptr;
  bool isUsable = true;  ///< From the turn of its allocation to that of its free.

  /// Whether the other card, `reader`, has been granted access to it.
  [[nodiscard]] bool isSharedWith(int reader) const;
};

/// Kernels see registered memory this far from where the host does.
inline constexpr std::uintptr_t kRegisteredOffset = std::uintptr_t{1} << 50;

struct State {
  std::recursive_mutex mutex;
  Machine machine;
  cudaError_t ended = cudaSuccess;  ///< Why every call fails, at exit or in a forked child.
  std::optional<cudaStreamCaptureMode> capture;
  bool isCaptureIntact = true;
  unsigned long long lastContextId = 0;
  mirrored::detail::EmulatedQueues queues;
  std::deque<CUctx_st> contexts{{0}, {1}};  // the primary ones first
  std::deque<CUstream_st> streams;
  std::deque<CUevent_st> events;
  std::deque<CUmemPoolHandle_st> pools;
  std::deque<cudaArray> arrays;
  std::map<const void*, std::shared_ptr<Block>> blocks;
};
State& state();

/// Ends the program, for what CUDA would punish with a crash or with wrong values.
[[noreturn]] void misuse(const std::string& what);

/// Makes the call that is under way return `code`, unless the condition holds.
void require(bool holds, cudaError_t code);

/// What a call of the runtime needs.
enum class Needs : std::uint8_t {
  nothing,
  context,    ///< It starts the primary context of the thread's device, if none is current.
  noCapture,  ///< The same, and it is unsafe while another thread captures in global mode.
};

/// Runs the `body` of a call under the fake's lock, and gives its error.
cudaError_t call(const char* name, Needs needs, const std::function<void()>& body);

/// The same for a call of the driver, which starts no context and leaves the last error alone.
CUresult driverCall(const char* name, const std::function<void()>& body);

CUcontext currentContext();

template <class H>
H& valid(H* handle) {
  if (handle == nullptr || !handle->isValid()) misuse("a handle is used after its end");
  return *handle;
}

cudaStream_t makeStream(CUcontext context);

/// The stream that a handle stands for, default streams included.
CUstream_st& resolve(cudaStream_t stream);

/// The same for work, which needs the stream's context current.
mirrored::detail::EmulatedStream& queueOf(cudaStream_t stream);

/// Runs all the work of the current context.
void finishContext();

/// The block that holds `address`, or null.
std::shared_ptr<Block> blockAt(const void* address);

/// `work`, which must find `blocks` usable when it runs. Some of them may be null.
std::function<void()> needing(std::vector<std::shared_ptr<Block>> blocks,
                              std::function<void()> work);

/// Queues such work.
void enqueue(cudaStream_t stream, std::vector<std::shared_ptr<Block>> blocks,
             std::function<void()> work);

}  // namespace fake
