#include "device/cuda/copy_kernel.hpp"

#include <cstring>
#include <type_traits>

#include "mirrored/device/kernel_call.cuh"

namespace mirrored::detail {
namespace {

using cuda::kThreads;

template <class Word>
  requires std::is_trivial_v<Word>
__device__ void copyWords(const Copy& copy, std::size_t first, std::size_t last) {
  auto* const to = reinterpret_cast<Word*>(copy.to + first);
  const std::size_t count = (last - first) / sizeof(Word);
  for (std::size_t i = threadIdx.x; i < count; i += kThreads) {
    to[i] = copy.from == nullptr ? Word{} : reinterpret_cast<const Word*>(copy.from + first)[i];
  }
}

// Both ends of a copy hold the same elements, and every memory aligns an element alike, so the
// middle can nearly always move as 16-byte words.
__device__ void copyByBlock(const Copy& copy) {
  const auto to = reinterpret_cast<std::uintptr_t>(copy.to);
  const auto from = reinterpret_cast<std::uintptr_t>(copy.from);
  const bool alike = copy.from == nullptr || (to - from) % sizeof(uint4) == 0;
  const std::size_t lead = -to % sizeof(uint4);
  const std::size_t head = alike && lead < copy.bytes ? lead : copy.bytes;
  const std::size_t tail = copy.bytes - (copy.bytes - head) % sizeof(uint4);
  copyWords<uint4>(copy, head, tail);
  copyWords<unsigned char>(copy, 0, head);
  copyWords<unsigned char>(copy, tail, copy.bytes);
}

__global__ void copyKernel(const Copy* copies) {
  __shared__ Copy copy;  // one read over the bus, not one for each warp
  if (threadIdx.x == 0) copy = copies[blockIdx.x];
  __syncthreads();
  copyByBlock(copy);
}

template <std::size_t Most>
struct CarriedCopies {
  Copy copies[Most];
};

// Each copy gets `pieces` blocks.
template <std::size_t Most>
__global__ void carriedCopyKernel(CarriedCopies<Most> carried, unsigned pieces) {
  cuda::awaitEarlierWork();
  const Copy whole = carried.copies[blockIdx.x / pieces];
  const std::size_t done = blockIdx.x % pieces * kPieceBytes;
  if (done >= whole.bytes) return;
  copyByBlock({whole.to + done, whole.from == nullptr ? nullptr : whole.from + done,
               whole.bytes - done < kPieceBytes ? whole.bytes - done : kPieceBytes});
}

template <std::size_t Most>
void submitCarried(Backend& device, std::span<const Copy> copies, std::size_t pieces) {
  CarriedCopies<Most> carried{};
  std::ranges::copy(copies, carried.copies);
  device.submit(
      Command{cuda::BoundKernel("launching copies", device.contextId(), copies.size() * pieces,
                                carriedCopyKernel<Most>, carried, static_cast<unsigned>(pieces))
                  .call()});
}

struct InlineCopy {
  std::byte* to;
  std::byte bytes[kMaxInlineBytes];
};

__global__ void inlineCopyKernel(InlineCopy carried) {
  cuda::awaitEarlierWorkAndAdmitNext();
  carried.to[threadIdx.x] = carried.bytes[threadIdx.x];
}

}  // namespace

bool trySubmitCopies(Backend& device, std::span<const Copy> copies) {
  constexpr std::size_t kMostBlocks = 2048;
  constexpr std::size_t kFew = 4;
  std::size_t pieces = 0;
  for (const Copy& copy : copies) pieces = std::max(pieces, ceilDiv(copy.bytes, kPieceBytes));
  if (pieces == 0 || copies.size() * pieces > kMostBlocks) return false;
  (copies.size() <= kFew ? submitCarried<kFew> : submitCarried<kMostHeldCopies>)(device, copies,
                                                                                 pieces);
  return true;
}

void submitInlineCopy(Backend& device, const Copy& copy) {
  InlineCopy carried{copy.to, {}};
  std::memcpy(carried.bytes, copy.from, copy.bytes);
  device.submit(
      Command{cuda::BoundKernel("launching a small upload", device.contextId(),
                                {1, static_cast<unsigned>(copy.bytes)}, inlineCopyKernel, carried)
                  .call()});
}

void launchCopyKernel(std::span<const Copy> copies, cudaStream_t stream) {
  const Copy* list = copies.data();
  void* arguments[] = {static_cast<void*>(&list)};
  checkCuda(cudaLaunchKernel(reinterpret_cast<const void*>(copyKernel),
                             static_cast<unsigned>(copies.size()), kThreads, arguments, 0, stream),
            "launching scattered copies");
}

}  // namespace mirrored::detail
