#include <array>

#include "device/batch/batcher.hpp"
#include "device/cuda/batch_copier.hpp"
#include "device/cuda/copy_kernel.hpp"
#include "device/cuda/cuda_array.hpp"
#include "device/cuda/cuda_graph.hpp"
#include "device/cuda/cuda_pool.hpp"
#include "device/cuda/cuda_stream.hpp"
#include "device/cuda/kernel_launch.hpp"
#include "device/cuda/shift_kernel.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

struct MemoryInfo {
  std::size_t free = 0;
  std::size_t total = 0;
};

MemoryInfo memoryInfo(const CudaContext& context) {
  const CudaScope scope(context);
  MemoryInfo info;
  checkCuda(cudaMemGetInfo(&info.free, &info.total), "cudaMemGetInfo");
  return info;
}

/// Memory from a pool has no handle for other processes, which MPI libraries ask for.
class PlainAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    return allocatePlain(bytes);
  }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t /*stream*/) noexcept override {
    succeeded(cudaFree(memory));
  }
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int ordinal)
      : context_(ordinal),
        totalBytes_(memoryInfo(context_).total),
        pool_(context_),
        streams_{CudaStream(context_), CudaStream(context_), CudaStream(context_)},
        legacyStream_(context_, cudaStreamLegacy) {}

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::cuda; }
  [[nodiscard]] int ordinal() const override { return context_.ordinal(); }
  [[nodiscard]] std::uint64_t contextId() const override { return context_.id(); }
  [[nodiscard]] bool isAlive() const override { return context_.isAlive(); }

  [[nodiscard]] bool isDeviceAddress(const void* address) override {
    const cudaMemoryType type = attributesOf(address).type;
    return type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged;
  }

  // A tensor may lie in several mappings, so its end is not compared with that of the first.
  void checkIsOwn(std::span<const std::byte> memory, const char* operation) override {
    const void* const address = memory.data();
    const cudaPointerAttributes first = attributesOf(address);
    if (first.type == cudaMemoryTypeManaged) {
      refuse(operation, address, " is managed memory, which moves by itself; use cudaMalloc, or ",
             "MirroredSpan(pointer, count)");
    }
    if (first.type != cudaMemoryTypeDevice) refuseHostPointer(operation, address);
    if (first.device != ordinal()) {
      refuse(operation, address, " is memory of GPU ", first.device, ", but device ", index(),
             " is on GPU ", ordinal());
    }
    const cudaPointerAttributes last = attributesOf(&memory.back());
    if (last.type != first.type || last.device != first.device) refuseOverrun(operation, memory);
  }

  [[nodiscard]] std::size_t totalBytes() const override { return totalBytes_; }
  // What the user's allocator keeps in reserve cannot be known.
  [[nodiscard]] std::size_t freeBytes() const override {
    const CudaScope scope(context_);
    return allocator ? totalBytes_ : memoryInfo(context_).free + pool_.unusedBytes();
  }

  CudaStream& stream(Lane lane) override { return streams_[static_cast<std::size_t>(lane)]; }
  CUstream_st* nativeStream(Lane lane) override { return stream(lane).get(); }
  std::unique_ptr<Stream> userStream(StreamRef stream, const char* operation) override {
    return std::make_unique<CudaStream>(context_, stream, operation);
  }

  Stream* lastingStream(StreamRef stream) override {
    return resolve(stream) == cudaStreamLegacy && !context_.isDisplaced() ? &legacyStream_
                                                                          : nullptr;
  }

  // While any thread captures a graph, in any mode, cudaDeviceSynchronize fails and breaks that
  // capture. cudaFree waits for all the other streams, and leaves it alone.
  void finish() override {
    flushAndWait(batcher(), [&] {
      const CudaScope scope(context_);
      std::byte* const token = allocatePlain(1);
      checkCuda(token == nullptr ? cudaDeviceSynchronize() : cudaFree(token),
                "waiting for queued work");
    });
  }

  std::byte* allocate(std::size_t bytes, Lane lane) override {
    const CudaScope scope(context_);
    return pool_.allocate(bytes, stream(lane).get());
  }

  void deallocate(std::byte* memory, std::size_t bytes) override {
    const CudaScope scope(context_);
    pool_.deallocate(memory, bytes, nativeStream(Lane::work));
  }

  [[nodiscard]] std::shared_ptr<Allocator> exportingAllocator() const override {
    return std::make_shared<PlainAllocator>();
  }

  void reclaim() override {
    const CudaScope scope(context_);
    Backend::reclaim();
    pool_.trim();
  }

  std::unique_ptr<TexelArray> allocateArray(const TexelLayout& layout, Lane /*lane*/) override {
    if (auto array = allocateCudaArray(context_, layout)) return array;
    reclaim();
    return allocateCudaArray(context_, layout);
  }

  [[nodiscard]] TextureExtents largestTexture(int rank) const override {
    return largestCudaArray(ordinal(), rank);
  }

  void copyOn(Stream& user, Route route, const Copy& copy) override {
    const CudaScope scope(context_);
    copyAlone(route, copy, handleOf(user));
  }

  void fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) override {
    const CudaScope scope(context_);
    checkCuda(cudaMemsetAsync(memory, value, bytes, handleOf(user)), "cudaMemsetAsync");
  }

  void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) override {
    const CudaScope scope(context_);
    if (lane == Lane::work && submitOrFlush(route, copies, true)) return;
    copier_.copy(route, copies, pinned, stream(lane));
  }

  void sendInline(const Copy& copy) override {
    const CudaScope scope(context_);
    submitInlineCopy(*this, copy);
  }

  void shift(const Copy& copy, std::byte* scratch) override {
    const CudaScope scope(context_);
    submitShift(*this, copy, scratch);
  }

  bool connect(Backend& peer) override {
    if (peer.ordinal() == ordinal()) return true;
    const CudaScope scope(context_);
    int possible = 0;
    return succeeded(cudaDeviceCanAccessPeer(&possible, ordinal(), peer.ordinal())) &&
           possible != 0 && static_cast<CudaBackend&>(peer).pool_.shareWith(pool_);
  }

  void copyFromPeer(Backend& peer, std::span<const Copy> copies) override {
    const CudaScope scope(context_);
    const bool isReachable = peer.ordinal() == ordinal() || !peer.hasForeignMemory;
    if (submitOrFlush(Route::local, copies, isReachable)) return;
    for (const Copy& copy : copies) {
      checkCuda(cudaMemcpyPeerAsync(copy.to, ordinal(), copy.from, peer.ordinal(), copy.bytes,
                                    nativeStream(Lane::work)),
                "cudaMemcpyPeerAsync");
    }
  }

  bool pin(std::byte* memory, std::size_t bytes) override {
    const CudaScope scope(context_);
    return succeeded(
        cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped));
  }

  // A reset has unregistered everything.
  bool unpin(std::byte* memory) noexcept override {
    bool isUnpinned = !context_.isAlive();
    release(context_, [&] {
      const cudaError_t code = cudaHostUnregister(memory);
      isUnpinned = code == cudaSuccess || code == cudaErrorHostMemoryNotRegistered;
      return code;
    });
    return isUnpinned;
  }

  std::shared_ptr<std::byte> allocateMapped(std::size_t bytes) override {
    return allocatePinned(context_, bytes);
  }

  void issue(Command&& command) override { launchKernel(command.call, nativeStream(Lane::work)); }

  std::unique_ptr<Graph> makeGraph(const CommandList& list) override { return makeCudaGraph(list); }

  void launch(const std::function<void()>& kernel) override {
    const CudaScope scope(context_);
    kernel();
  }

  // An allocator that finds no room may leave that error behind.
  void callNow(const std::function<void()>& call) override {
    struct ForgetNoRoom {
      ~ForgetNoRoom() {
        if (cudaPeekAtLastError() == cudaErrorMemoryAllocation) cudaGetLastError();
      }
    };
    const CudaScope scope(context_);
    const ForgetNoRoom forget;
    call();
  }

 private:
  /// Those of unregistered memory, if CUDA knows nothing of `address`.
  [[nodiscard]] cudaPointerAttributes attributesOf(const void* address) const {
    const CudaScope scope(context_);
    cudaPointerAttributes attributes{};
    const bool isKnown = succeeded(cudaPointerGetAttributes(&attributes, address));
    return isKnown ? attributes : cudaPointerAttributes{};
  }

  /// In a launch batch, makes copies for the work lane one command, if a kernel can reach them and
  /// is as quick. Otherwise it readies the lane for CUDA's own copies, and returns false.
  bool submitOrFlush(Route route, std::span<const Copy> copies, bool isReachable) {
    const bool isBatched = batcher() != nullptr && batcher()->servesThisThread();
    if (isBatched && isReachable && mayBeHeld(route, copies) && trySubmitCopies(*this, copies))
      return true;
    flush();
    return false;
  }

  CudaContext context_;
  std::size_t totalBytes_;
  CudaPool pool_;
  std::array<CudaStream, std::size(kLanes)> streams_;
  CudaStream legacyStream_;
  BatchCopier copier_;
};

}  // namespace

Backends openCudaDevices(std::span<const int> ordinals) {
  Backends backends;
  for (const int ordinal : ordinals) backends.push_back(std::make_unique<CudaBackend>(ordinal));
  return backends;
}

}  // namespace mirrored::detail
