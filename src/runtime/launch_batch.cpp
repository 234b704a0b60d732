#include "mirrored/runtime/launch_batch.hpp"

#include "runtime/runtime.hpp"

namespace mirrored {

LaunchBatch::LaunchBatch(const Context& context) : context_(context) {
  const detail::Lock lock = context.runtime().lock();
  context.runtime().batcher().open(thread_);
}

LaunchBatch::~LaunchBatch() {
  const detail::Lock lock = context_.runtime().lockToRelease();
  context_.runtime().batcher().close(thread_);
}

void LaunchBatch::flush() {
  const detail::Call lock(context_.runtime(), "flush");
  context_.runtime().batcher().flushAndReport();
}

}  // namespace mirrored
