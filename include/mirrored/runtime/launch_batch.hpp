#pragma once

#include <thread>

#include "mirrored/runtime/context.hpp"

namespace mirrored {

/// While it lives, the kernels and copies that this thread repeats on a context's devices are held
/// back for a moment, and issued as CUDA graphs. It changes no result and no transfer.
///
/// Whatever waits or hands out memory first issues what is held. Batches may nest, and on `cpu` one
/// does nothing.
class LaunchBatch {
 public:
  /// Opens a batch for the calling thread.
  explicit LaunchBatch(const Context& context = Context::global());
  /// A batch belongs to one scope.
  LaunchBatch(const LaunchBatch&) = delete;
  /// A batch belongs to one scope.
  LaunchBatch& operator=(const LaunchBatch&) = delete;
  /// Issues what is held. If that fails, the next call that waits throws `DeviceError`.
  ~LaunchBatch();

  /// Issues what is held, without waiting for it. Call it before a CUDA call of your own that
  /// relies on what a skeleton does through a captured pointer. Throws `DeviceError` if that fails;
  /// reading what the lost work should have written then throws too.
  void flush();

 private:
  Context context_;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace mirrored
