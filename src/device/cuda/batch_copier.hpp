#pragma once

#include <deque>

#include "device/backend.hpp"
#include "device/cuda/cuda_stream.hpp"

namespace mirrored::detail {

/// Pinned host memory that every GPU can reach at the same address; null if there is none left.
std::shared_ptr<std::byte> allocatePinned(const CudaContext& context, std::size_t bytes);

/// Queues one copy on the current GPU.
void copyAlone(Route route, const Copy& copy, cudaStream_t stream);

/// Queues a batch of copies on the current GPU. A CUDA copy costs microseconds however small it
/// is, so the small ones go into one kernel that works through a list in pinned memory.
class BatchCopier {
 public:
  void copy(Route route, std::span<const Copy> copies, bool pinned, CudaStream& stream);

 private:
  struct Slot {
    std::shared_ptr<std::byte> memory;
    Fence free;
  };

  Slot* takeSlot(const CudaContext& context);
  /// Queues as many of `copies` as fit into a slot, and returns the rest.
  std::span<const Copy> gather(Route route, std::span<const Copy> copies, bool pinned,
                               CudaStream& stream);

  std::deque<Slot> slots_;  // least recently used first
};

}  // namespace mirrored::detail
