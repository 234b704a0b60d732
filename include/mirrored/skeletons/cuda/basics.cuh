#pragma once

#include <functional>

#include "mirrored/device/kernel_call.cuh"
#include "mirrored/runtime/job.hpp"
#include "mirrored/skeletons/move_only.hpp"
#include "mirrored/skeletons/operators.hpp"

namespace mirrored::detail::cuda {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kWarps = kThreads / kLanes;

__device__ inline unsigned laneIndex() { return threadIdx.x % kLanes; }
__device__ inline unsigned warpIndex() { return threadIdx.x / kLanes; }
__device__ inline std::size_t threadIndex() {
  return std::size_t{blockIdx.x} * kThreads + threadIdx.x;
}

/// For `__launch_bounds__`: before compute capability 8, a multiprocessor holds only four blocks.
constexpr int blocksThatFit(int wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  wanted = lesser(wanted, 4);
#endif
  return wanted;
}

/// Queues a kernel, which must call `awaitEarlierWork`. Unlike `<<<>>>`, it reports its own
/// error and no earlier one of the user's.
template <std::copy_constructible... Parameters>
void queueKernel(const Gpu& gpu, Grid grid, void (*kernel)(Parameters...),
                 const std::type_identity_t<Parameters>&... arguments) {
  gpu.launch(BoundKernel<Parameters...>("a skeleton's kernel launch", gpu.contextId(), grid, kernel,
                                        arguments...)
                 .call());
}

/// A value's bytes as 32-bit words.
template <Trivial T>
struct Words {
  static constexpr unsigned kCount = (sizeof(T) + 3) / 4;

  unsigned items[kCount];

  __device__ static Words of(const T& value) {
    Words words{};
    memcpy(&words, static_cast<const void*>(&value), sizeof(T));
    return words;
  }
};

/// `value` with `change` applied to each of its words.
template <Trivial T, class Change>
__device__ __forceinline__ T changeWords(const T& value, const Change& change) {
  Words<T> words = Words<T>::of(value);
#pragma unroll 16
  for (unsigned k = 0; k < Words<T>::kCount; ++k) words.items[k] = change(words.items[k]);
  return bitCast<T>(words);
}

/// Makes the call that a ready-made operator makes. nvcc drops a call to a host function from code
/// that is meant for both sides, and in a system header says nothing; from here it refuses one.
template <class Op, Trivial T>
__device__ void checkOperatorIsMarked(const T& a, const T& b) {
  if constexpr (!std::same_as<T, Original<T>> && requires { typename Op::Inner; }) {
    checkOperatorIsMarked<typename Op::Inner>(detail::original(a), detail::original(b));
  } else if constexpr (OneOf<Op, Plus, std::plus<>, std::plus<T>>) {
    static_cast<void>(a + b);
  } else if constexpr (OneOf<Op, std::multiplies<>, std::multiplies<T>>) {
    static_cast<void>(a * b);
  } else if constexpr (OneOf<Op, Min, Max>) {
    static_cast<void>(a < b);
  }
}

/// A user's function, called on the device, with its result converted to `Acc` and sealed: XOR
/// with a zero that the compiler cannot see keeps it from fusing the result into what uses it,
/// which it could not do where the two fall on different devices.
template <std::move_constructible Acc, std::copy_constructible F>
struct Sealed {
  const F& function;

  template <class... Arguments>
  __device__ __forceinline__ Acc operator()(const Arguments&... arguments) const {
    Acc value = detail::convertTo<Acc>(function(arguments...));
    if constexpr (!Trivial<Acc> || std::has_unique_object_representations_v<Acc> ||
                  (Number<Acc> && kIsOneOperation<F>)) {
      return value;
    } else {
      return changeWords(value, [](unsigned word) { return word ^ blockIdx.z; });
    }
  }
};

template <Trivial Acc, unsigned Each, class Op, std::copy_constructible Step>
__global__ void __launch_bounds__(kThreads) stepKernel(std::size_t count, Op op, Step step) {
  awaitEarlierWork();
  static_cast<void>(&checkOperatorIsMarked<Op, Acc>);
  const std::size_t first = std::size_t{blockIdx.x} * Each * kThreads + threadIdx.x;
#pragma unroll
  for (std::size_t k = 0; k < Each; ++k) {
    if (first + k * kThreads < count) step(Sealed<Acc, Op>{op}, first + k * kThreads);
  }
}

/// Queues `step(op, i)` for each i below `count`. A thread takes `Each` of them.
template <Trivial Acc, unsigned Each = 1, class Op, std::copy_constructible Step>
void forEachStep(const Gpu& gpu, std::size_t count, const Op& op, const Step& step) {
  queueKernel(gpu, ceilDiv(count, std::size_t{Each} * kThreads), stepKernel<Acc, Each, Op, Step>,
              count, op, step);
}

}  // namespace mirrored::detail::cuda
