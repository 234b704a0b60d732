#include "device/cuda/batch_copier.hpp"

#include <algorithm>
#include <cstring>

#include "device/cuda/copy_kernel.hpp"

namespace mirrored::detail {
namespace {

// CUDA pins 2 MiB at a time, which takes a millisecond, and serves smaller requests from that.
constexpr std::size_t kSlotBytes = std::size_t{512} << 10;
constexpr std::size_t kMaxSlots = 16;
constexpr std::size_t kMinGathered = 3;
// Above this, the copy engine's fixed cost no longer matters.
constexpr std::size_t kMaxGatheredBytes = std::size_t{512} << 10;
constexpr std::size_t kWordBytes = 16;

bool isSmall(const Copy& copy) { return copy.bytes <= kMaxGatheredBytes; }

// Registered memory may have another address on the GPU.
std::ptrdiff_t offsetOnGpu(const std::byte* host) {
  void* mapped = nullptr;
  checkCuda(cudaHostGetDevicePointer(&mapped, const_cast<std::byte*>(host), 0),
            "cudaHostGetDevicePointer");
  return static_cast<std::byte*>(mapped) - host;
}

/// The GPU's part of a copy that stops at `stop`. For an upload, the host's part is done now.
Copy through(std::byte* stop, const Copy& copy, bool uploads) {
  if (!uploads) return {stop, copy.from, copy.bytes};
  std::memcpy(stop, copy.from, copy.bytes);
  return {copy.to, stop, copy.bytes};
}

}  // namespace

void copyAlone(Route route, const Copy& copy, cudaStream_t stream) {
  if (route == Route::zero) {
    checkCuda(cudaMemsetAsync(copy.to, 0, copy.bytes, stream), "cudaMemsetAsync");
    return;
  }
  const cudaMemcpyKind kind = route == Route::upload     ? cudaMemcpyHostToDevice
                              : route == Route::download ? cudaMemcpyDeviceToHost
                                                         : cudaMemcpyDeviceToDevice;
  const cudaError_t code = cudaMemcpyAsync(copy.to, copy.from, copy.bytes, kind, stream);
  if (code != cudaErrorInvalidValue || route == Route::local || copy.bytes == 1) {
    checkCuda(code, "cudaMemcpyAsync");
    return;
  }
  // CUDA refuses a copy across the edge of memory that the user pinned. Halving finds that edge.
  succeeded(code);
  const std::size_t half = copy.bytes / 2;
  copyAlone(route, {copy.to, copy.from, half}, stream);
  copyAlone(route, {copy.to + half, copy.from + half, copy.bytes - half}, stream);
}

std::shared_ptr<std::byte> allocatePinned(const CudaContext& context, std::size_t bytes) {
  const CudaScope scope(context);
  void* memory = nullptr;
  if (!succeeded(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped))) {
    return nullptr;
  }
  return {static_cast<std::byte*>(memory),
          [context](void* pinned) { release(context, [=] { return cudaFreeHost(pinned); }); }};
}

void BatchCopier::copy(Route route, std::span<const Copy> copies, bool pinned, CudaStream& stream) {
  const bool gathers =
      static_cast<std::size_t>(std::ranges::count_if(copies, isSmall)) >= kMinGathered;
  std::vector<Copy> pieces;
  pieces.reserve(gathers ? copies.size() : 0);
  for (const Copy& copy : copies) {
    if (!gathers || !isSmall(copy)) {
      copyAlone(route, copy, stream.get());
      continue;
    }
    for (std::size_t done = 0; done < copy.bytes; done += kPieceBytes) {
      pieces.push_back({copy.to + done, route == Route::zero ? nullptr : copy.from + done,
                        std::min(kPieceBytes, copy.bytes - done)});
    }
  }
  for (std::span<const Copy> rest = pieces; !rest.empty();) {
    rest = gather(route, rest, pinned, stream);
  }
}

BatchCopier::Slot* BatchCopier::takeSlot(const CudaContext& context) {
  if (slots_.empty() || (slots_.size() < kMaxSlots && !slots_.front().free.reached())) {
    if (auto memory = allocatePinned(context, kSlotBytes))
      slots_.push_front({std::move(memory), {}});
  }
  if (slots_.empty()) return nullptr;
  slots_.front().free.wait();
  std::rotate(slots_.begin(), slots_.begin() + 1, slots_.end());
  return &slots_.back();
}

// The list grows from the front of the slot. A kernel cannot reach pageable memory, so those
// values pass through the back.
std::span<const Copy> BatchCopier::gather(Route route, std::span<const Copy> copies, bool pinned,
                                          CudaStream& stream) {
  Slot* const slot = takeSlot(stream.context());
  if (slot == nullptr) {
    for (const Copy& copy : copies) copyAlone(route, copy, stream.get());
    return {};
  }
  const bool uploads = route == Route::upload;
  const bool usesHost = uploads || route == Route::download;
  const bool packs = usesHost && !pinned;
  const std::ptrdiff_t offset =
      usesHost && pinned ? offsetOnGpu(uploads ? copies[0].from : copies[0].to) : 0;

  auto* const list = reinterpret_cast<Copy*>(slot->memory.get());
  std::size_t count = 0;
  std::size_t packedFrom = kSlotBytes;
  for (Copy copy : copies) {
    const std::size_t room = packs ? copy.bytes + kWordBytes : 0;
    if ((count + 1) * sizeof(Copy) + room > packedFrom) break;
    if (packs) {
      packedFrom -= copy.bytes;
      packedFrom -= (packedFrom - reinterpret_cast<std::uintptr_t>(uploads ? copy.to : copy.from)) %
                    kWordBytes;
      copy = through(slot->memory.get() + packedFrom, copy, uploads);
    } else if (uploads) {
      copy.from += offset;
    } else {
      copy.to += offset;
    }
    list[count++] = copy;
  }
  launchCopyKernel({list, count}, stream.get());
  slot->free = stream.markExactly();
  if (packs && !uploads) {
    slot->free.wait();  // as any download into pageable memory does
    for (std::size_t k = 0; k < count; ++k) std::memcpy(copies[k].to, list[k].to, list[k].bytes);
  }
  return copies.subspan(count);
}

}  // namespace mirrored::detail
