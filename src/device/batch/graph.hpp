#pragma once

#include "device/batch/command_list.hpp"

namespace mirrored::detail {

/// Commands that are issued with one call. It keeps the arguments that it was last given, and owns
/// none of the memory that they name. Each member takes a list of the form it was made from.
class Graph {
 public:
  virtual ~Graph() = default;

  /// Takes a command's arguments for later launches. Those that are queued keep theirs.
  virtual void update(const CommandList& list, std::size_t command) = 0;
  /// Queues all the commands on the work lane of the first, or throws and queues none.
  virtual void launch(CommandList& list) = 0;
};

}  // namespace mirrored::detail
