#include <array>

#include "device/cuda/batch_copier.hpp"
#include "device/cuda/copy_kernel.hpp"
#include "device/cuda/cuda_array.hpp"
#include "device/cuda/cuda_pool.hpp"
#include "device/cuda/cuda_stream.hpp"
#include "device/devices.hpp"
#include "device/quietly.hpp"

namespace mirrored::detail {
namespace {

struct MemoryInfo {
  std::size_t free = 0;
  std::size_t total = 0;
};

MemoryInfo memoryInfo(int ordinal) {
  const CurrentDevice current(ordinal);
  MemoryInfo info;
  checkCuda(cudaMemGetInfo(&info.free, &info.total), "cudaMemGetInfo");
  return info;
}

/// Memory from a pool has no handle for other processes, which MPI libraries ask for.
class PlainAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    void* memory = nullptr;
    return allocated(cudaMalloc(&memory, bytes), "cudaMalloc") ? memory : nullptr;
  }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t /*stream*/) noexcept override {
    succeeded(cudaFree(memory));
  }
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int ordinal)
      : ordinal_(ordinal),
        totalBytes_(memoryInfo(ordinal).total),
        pool_(ordinal),
        streams_{CudaStream(ordinal), CudaStream(ordinal), CudaStream(ordinal)},
        legacyStream_(ordinal, cudaStreamLegacy) {}

  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::cuda; }
  [[nodiscard]] int ordinal() const override { return ordinal_; }
  [[nodiscard]] std::size_t totalBytes() const override { return totalBytes_; }
  // What the user's allocator keeps in reserve cannot be known.
  [[nodiscard]] std::size_t freeBytes() const override {
    return allocator ? totalBytes_ : memoryInfo(ordinal_).free + pool_.unusedBytes();
  }

  CudaStream& stream(Lane lane) override { return streams_[static_cast<std::size_t>(lane)]; }
  CUstream_st* nativeStream(Lane lane) override { return stream(lane).get(); }
  std::unique_ptr<Stream> userStream(StreamRef stream, const char* operation) override {
    return std::make_unique<CudaStream>(ordinal_, stream, operation);
  }

  Stream* lastingStream(StreamRef stream) override {
    return resolve(stream) == cudaStreamLegacy ? &legacyStream_ : nullptr;
  }

  void finish() override {
    const CurrentDevice current(ordinal_);
    checkCuda(cudaDeviceSynchronize(), "waiting for queued work");
  }

  std::byte* allocate(std::size_t bytes, Lane lane) override {
    const CurrentDevice current(ordinal_);
    return pool_.allocate(bytes, stream(lane).get());
  }

  void deallocate(std::byte* memory, std::size_t bytes) override {
    const CurrentDevice current(ordinal_);
    pool_.deallocate(memory, bytes, nativeStream(Lane::work));
  }

  [[nodiscard]] std::shared_ptr<Allocator> exportingAllocator() const override {
    return std::make_shared<PlainAllocator>();
  }

  void reclaim() override {
    const CurrentDevice current(ordinal_);
    Backend::reclaim();
    pool_.trim();
  }

  std::unique_ptr<TexelArray> allocateArray(const TexelLayout& layout, Lane /*lane*/) override {
    if (auto array = allocateCudaArray(ordinal_, layout)) return array;
    reclaim();
    return allocateCudaArray(ordinal_, layout);
  }

  [[nodiscard]] TextureExtents largestTexture(int rank) const override {
    return largestCudaArray(ordinal_, rank);
  }

  void copyOn(Stream& user, Route route, const Copy& copy) override {
    const CurrentDevice current(ordinal_);
    copyAlone(route, copy, handleOf(user));
  }

  void fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) override {
    const CurrentDevice current(ordinal_);
    checkCuda(cudaMemsetAsync(memory, value, bytes, handleOf(user)), "cudaMemsetAsync");
  }

  void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) override {
    const CurrentDevice current(ordinal_);
    copier_.copy(route, copies, pinned, stream(lane));
  }

  void sendInline(const Copy& copy) override {
    const CurrentDevice current(ordinal_);
    launchInlineCopy(copy, nativeStream(Lane::work));
  }

  // Pool memory ignores cudaDeviceEnablePeerAccess: access is granted on the pool.
  bool connect(Backend& peer) override {
    if (peer.ordinal() == ordinal_) return true;
    int possible = 0;
    return succeeded(cudaDeviceCanAccessPeer(&possible, ordinal_, peer.ordinal())) &&
           possible != 0 && static_cast<CudaBackend&>(peer).pool_.shareWith(ordinal_);
  }

  void copyFromPeer(Backend& peer, std::span<const Copy> copies) override {
    const CurrentDevice current(ordinal_);
    for (const Copy& copy : copies) {
      checkCuda(cudaMemcpyPeerAsync(copy.to, ordinal_, copy.from, peer.ordinal(), copy.bytes,
                                    nativeStream(Lane::work)),
                "cudaMemcpyPeerAsync");
    }
  }

  bool pin(std::byte* memory, std::size_t bytes) override {
    const CurrentDevice current(ordinal_);
    return succeeded(
        cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped));
  }

  void unpin(std::byte* memory) noexcept override {
    quietly([&] {
      const CurrentDevice current(ordinal_);
      checkCuda(cudaHostUnregister(memory), "cudaHostUnregister");
    });
  }

  std::shared_ptr<std::byte> allocateMapped(std::size_t bytes) override {
    const CurrentDevice current(ordinal_);
    return allocatePinned(bytes);
  }

  void launch(std::function<void()> kernel, std::span<const std::byte* const> /*memory*/) override {
    const CurrentDevice current(ordinal_);
    kernel();
  }

  // An allocator that finds no room may leave that error behind.
  void callNow(const std::function<void()>& call) override {
    struct ForgetNoRoom {
      ~ForgetNoRoom() {
        if (cudaPeekAtLastError() == cudaErrorMemoryAllocation) cudaGetLastError();
      }
    };
    const CurrentDevice current(ordinal_);
    const ForgetNoRoom forget;
    call();
  }

 private:
  int ordinal_;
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
