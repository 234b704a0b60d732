#include "device/cuda/copy_kernel.hpp"

#include <cstring>
#include <type_traits>

#include "mirrored/device/cuda_check.hpp"

namespace mirrored::detail {
namespace {

constexpr unsigned kThreads = 256;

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
__global__ void copyKernel(const Copy* copies) {
  __shared__ Copy copy;  // one read over the bus, not one for each warp
  if (threadIdx.x == 0) copy = copies[blockIdx.x];
  __syncthreads();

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

struct InlineCopy {
  std::byte* to;
  std::byte bytes[kMaxInlineBytes];
};

__global__ void inlineCopyKernel(InlineCopy carried) {
  carried.to[threadIdx.x] = carried.bytes[threadIdx.x];
}

}  // namespace

void launchInlineCopy(const Copy& copy, cudaStream_t stream) {
  InlineCopy carried{copy.to, {}};
  std::memcpy(carried.bytes, copy.from, copy.bytes);
  void* arguments[] = {&carried};
  checkCuda(cudaLaunchKernel(reinterpret_cast<const void*>(inlineCopyKernel), 1,
                             static_cast<unsigned>(copy.bytes), arguments, 0, stream),
            "launching a small upload");
}

void launchCopyKernel(std::span<const Copy> copies, cudaStream_t stream) {
  const Copy* list = copies.data();
  void* arguments[] = {static_cast<void*>(&list)};
  checkCuda(cudaLaunchKernel(reinterpret_cast<const void*>(copyKernel),
                             static_cast<unsigned>(copies.size()), kThreads, arguments, 0, stream),
            "launching scattered copies");
}

}  // namespace mirrored::detail
