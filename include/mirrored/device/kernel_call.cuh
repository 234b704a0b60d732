#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>

#include "mirrored/device/cuda_check.hpp"
#include "mirrored/device/kernel_call.hpp"

namespace mirrored::detail::cuda {

/// Every kernel that becomes a `KernelCall` calls this in all its threads, before it touches global
/// memory. From compute capability 9 on, such a kernel may be started before the one before it has
/// ended, which makes a launch cheaper for host and GPU.
__device__ __forceinline__ void awaitEarlierWork() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  // This never happens. It keeps ptxas from moving a user's read-only load above the wait.
  if (gridDim.y != 1) asm volatile("exit;");
#endif
}

/// The same for a kernel that may be small. If it leaves the GPU room, the next one starts now, and
/// runs up to its own wait.
__device__ __forceinline__ void awaitEarlierWorkAndAdmitNext() {
  awaitEarlierWork();
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  constexpr unsigned kFewBlocks = 1024;
  if (gridDim.x <= kFewBlocks) asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The threads of a block, unless a kernel says otherwise.
inline constexpr unsigned kThreads = 256;

/// How a kernel is launched.
struct Grid {
  Grid(std::size_t blocks, unsigned threads = kThreads)
      : blocks(static_cast<unsigned>(std::min<std::size_t>(blocks, ~0U))), threads(threads) {}

  unsigned blocks;
  unsigned threads;
  std::size_t sharedBytes = 0;  ///< Of dynamic shared memory.
};

/// Writes an argument's bytes at `to`, and returns their end. One with no members is a zero, so
/// that a launch batch does not take it for changed. Other padding stays as it is: GCC 12's
/// `__builtin_clear_padding` also clears members that follow an array.
template <std::copy_constructible T>
std::byte* packArgument(std::byte* to, const T& argument) {
  if constexpr (std::is_empty_v<T>) {
    std::memset(to, 0, sizeof(T));
  } else {
    std::memcpy(to, static_cast<const void*>(std::addressof(argument)), sizeof(T));
  }
  return to + sizeof(T);
}

/// A kernel's function in the current CUDA context, whose id is `context`. It remembers its last
/// answer, and is static so that a shared library's answers go when that is unloaded.
template <std::copy_constructible... Parameters>
static cudaFunction_t functionIn(std::uint64_t context, void (*kernel)(Parameters...),
                                 const char* what) {
  static thread_local struct {
    void (*kernel)(Parameters...);
    std::uint64_t context;
    cudaFunction_t function;
  } last{};
  if (last.kernel != kernel || last.context != context) {
    cudaFunction_t function = nullptr;
    checkCuda(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel)), what);
    last = {kernel, context, function};
  }
  return last.function;
}

/// A kernel of the current GPU with its arguments.
template <std::copy_constructible... Parameters>
class BoundKernel {
 public:
  /// `context` is the `Gpu::contextId`. Throws `DeviceError`, which names `what`, if the GPU has no
  /// code for the kernel.
  BoundKernel(const char* what, std::uint64_t context, Grid grid, void (*kernel)(Parameters...),
              const std::type_identity_t<Parameters>&... arguments)
      : function_(functionIn(context, kernel, what)), grid_(grid) {
    std::byte* end = arguments_;
    ((end = packArgument(end, arguments)), ...);
  }

  /// It lasts as long as this.
  [[nodiscard]] KernelCall call() const {
    return {function_, grid_.blocks, grid_.threads, grid_.sharedBytes, arguments_, kSizes};
  }

 private:
  static constexpr std::size_t kSizes[sizeof...(Parameters)] = {sizeof(Parameters)...};

  cudaFunction_t function_;
  Grid grid_;
  std::byte arguments_[(sizeof(Parameters) + ...)];
};

}  // namespace mirrored::detail::cuda
