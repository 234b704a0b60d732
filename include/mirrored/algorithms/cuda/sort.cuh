#pragma once

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "mirrored/algorithms/order.hpp"
#include "mirrored/algorithms/sorting.hpp"
#include "mirrored/skeletons/cuda/basics.cuh"

// CUB sorts the records of one kernel.

namespace mirrored::detail::cuda {

/// Queues a copy of `count` pairs.
struct CopyPairs {
  const Gpu& gpu;
  std::size_t count;

  template <Trivial Key, Trivial Payload>
  void operator()(const Pairs<Key, Payload>& from, const Pairs<Key, Payload>& to) const {
    if (from.keys == to.keys) return;
    copy(from.keys, to.keys);
    if constexpr (Pairs<Key, Payload>::kHasPayload) copy(from.payload, to.payload);
  }

 private:
  template <Trivial T>
  void copy(const T* from, T* to) const {
    checkCuda(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDeviceToDevice, gpu.stream()),
              "cudaMemcpyAsync");
  }
};

/// Asks `call(memory, bytes)` how much memory it needs, and calls it again with that. It gets the
/// `spare` memory if that is enough. CUB would take an earlier error of the user's for its own.
template <std::invocable<void*, std::size_t&> Call>
void callCub(Gpu& gpu, std::span<std::byte> spare, const Call& call) {
  static_cast<void>(cudaGetLastError());
  std::size_t bytes = 0;
  checkCuda(call(nullptr, bytes), "a sort's setup");
  checkCuda(call(bytes <= spare.size() ? spare.data() : gpu.scratch(bytes), bytes), "a sort");
}

template <Trivial Key, Trivial Payload, class Less>
void sortByComparing(Gpu& gpu, const Pairs<Key, Payload>& in, const Pairs<Key, Payload>& out,
                     const Spare& spare, Place count, const Less& less) {
  CopyPairs{gpu, count}(in, out);
  callCub(gpu, spare.rest(), [&](void* memory, std::size_t& bytes) {
    using Cub = cub::DeviceMergeSort;
    if constexpr (Pairs<Key, Payload>::kHasPayload) {
      return Cub::StableSortPairs(memory, bytes, out.keys, out.payload, count, less, gpu.stream());
    } else {
      return Cub::StableSortKeys(memory, bytes, out.keys, count, less, gpu.stream());
    }
  });
}

/// Calls the one of CUB's four radix sorts that suits.
template <bool Descending, bool HasPayload, class... Arguments>
cudaError_t radixSort(Arguments&&... arguments) {
  using Cub = cub::DeviceRadixSort;
  if constexpr (HasPayload && Descending) {
    return Cub::SortPairsDescending(arguments...);
  } else if constexpr (HasPayload) {
    return Cub::SortPairs(arguments...);
  } else if constexpr (Descending) {
    return Cub::SortKeysDescending(arguments...);
  } else {
    return Cub::SortKeys(arguments...);
  }
}

/// Sorts by some `bits` of the keys.
template <bool Descending, Number Key, Trivial Payload>
void sortByDigits(Gpu& gpu, const Pairs<Key, Payload>& in, const Pairs<Key, Payload>& out,
                  Spare spare, Place count, Range bits) {
  constexpr bool kHasPayload = Pairs<Key, Payload>::kHasPayload;
  if (bits.empty()) return CopyPairs{gpu, count}(in, out);
  const auto sort = [&](auto&&... arrays) {
    callCub(gpu, spare.rest(), [&](void* memory, std::size_t& bytes) {
      return radixSort<Descending, kHasPayload>(memory, bytes, arrays..., count,
                                                static_cast<int>(bits.begin),
                                                static_cast<int>(bits.end), gpu.stream());
    });
  };
  if (in.keys != out.keys) {
    if constexpr (kHasPayload) {
      return sort(in.keys, out.keys, in.payload, out.payload);
    } else {
      return sort(in.keys, out.keys);
    }
  }
  cub::DoubleBuffer<Key> keys(out.keys, spare.take<Key>());
  cub::DoubleBuffer<Payload> payload(out.payload, kHasPayload ? spare.take<Payload>() : nullptr);
  if constexpr (kHasPayload) {
    sort(keys, payload);
  } else {
    sort(keys);
  }
  CopyPairs{gpu, count}(Pairs<Key, Payload>{keys.Current(), payload.Current()}, out);
}

}  // namespace mirrored::detail::cuda
