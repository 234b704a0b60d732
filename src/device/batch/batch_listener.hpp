#pragma once

#include <functional>

#include "device/batch/graph_cache.hpp"

namespace mirrored::detail {

class Stream;

/// What a trace is told about launch batches. The context's lock is held, but for `noteWait`.
class BatchListener {
 public:
  /// The activity that this thread is queueing has become a command of a batch.
  virtual void noteCommand(bool isHeld) = 0;
  /// Calls `issue`, which queues the held commands, as `ready.graph` if there is one. They are done
  /// when `stream` is.
  virtual void recordIssue(const CommandList& held, const GraphCache::Ready& ready, Stream& stream,
                           const std::function<void()>& issue) = 0;
  /// Something has ended a batch's run of commands: `cause`, or if that is null the current call.
  virtual void noteBreak(const char* cause) = 0;
  /// A call needs what is held to be issued, whether or not a batch is open.
  virtual void noteWait() = 0;

 protected:
  ~BatchListener() = default;
};

}  // namespace mirrored::detail
