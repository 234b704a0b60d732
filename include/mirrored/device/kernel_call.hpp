#pragma once

#include <cstddef>
#include <span>

namespace mirrored::detail {

/// The launch of one kernel, as data. It refers to its arguments, and owns nothing.
struct KernelCall {
  const void* function = nullptr;  ///< On a GPU, a `CUfunction` that calls `awaitEarlierWork`.
  unsigned blocks = 0;
  unsigned threads = 0;
  std::size_t sharedBytes = 0;             ///< Of dynamic shared memory.
  std::span<const std::byte> arguments{};  ///< One after another, with no gaps.
  std::span<const std::size_t> sizes{};    ///< Of each argument. They have static storage.
};

}  // namespace mirrored::detail
