#pragma once

#include <span>

#include "mirrored/device/kernel_call.hpp"
#include "state.hpp"

// The fake's kernels, which are host code, as launches and graphs share them.

namespace fake {

/// What one run of a kernel does, and the allocations that it uses.
struct Work {
  std::vector<const void*> memory;
  std::function<void()> run;
  std::vector<const void*> peerMemory{};  ///< These may be on another card that grants access.
};

/// A kernel as the compiler leaves it.
struct Code {
  const void* symbol;
  std::span<const std::size_t> sizes;   ///< Of its parameters.
  Work (*bind)(const void* arguments);  ///< Called for each run, when that is queued.
};

/// A call of `code` in the current context. `arguments` holds its parameters with no gaps.
mirrored::detail::KernelCall callOf(const Code& code, std::size_t blocks,
                                    std::span<const std::byte> arguments);

/// A function with a copy of its arguments.
class BoundFunction {
 public:
  /// The call that is under way fails unless the function is one of the current context.
  BoundFunction(CUfunction function, unsigned blocks, unsigned threads, void** parameters);

  [[nodiscard]] CUcontext context() const;
  /// Aborts if the function has ended with its context.
  void checkAlive() const;
  /// Aborts unless the function awaits earlier work itself.
  void checkMayStartEarly() const;
  /// One run, as a step for a queue.
  [[nodiscard]] std::function<void()> step() const;

 private:
  CUfunction function_;
  std::vector<std::byte> arguments_;
};

/// Where the host has the memory that a kernel sees at `address`.
std::byte* onHost(const void* address);

}  // namespace fake
