#pragma once

#include <optional>

#include "runtime/runtime.hpp"

namespace mirrored::detail {

class Allocation;

/// Has the library and the user's stream take turns with a home. The library's turn begins when it
/// first queues work there, and ends when the context's lock is released. In between, no launch
/// batch holds this thread's commands: the user's stream could not wait for them.
class Turns {
 public:
  Turns(Runtime& runtime, StreamRef stream) : runtime_(runtime), stream_(stream) {}

  /// Begins the library's turn with `home`, unless it has begun. Throws `std::invalid_argument` if
  /// the stream cannot serve that device, or is capturing a graph.
  void take(Allocation& home);

 private:
  void giveBack(PendingUses& uses) noexcept;

  Runtime& runtime_;
  StreamRef stream_;
  std::unique_ptr<Stream> waiting_;  // the user's stream, during the library's turn
  std::optional<Unbatched> unbatched_;
};

}  // namespace mirrored::detail
