#pragma once

#include <functional>

#include "coherence/planner.hpp"
#include "mirrored/runtime/partition.hpp"
#include "mirrored/runtime/window_axis.hpp"

// Plans what ranks send each other, from the partition that says who has each row.

namespace mirrored::detail {

/// The transfers that bring the `wanted` rows to the rank `to`, one from each owner in turn. This
/// is `planFetch` for ranks. It includes a transfer from `to` to itself for rows that it owns.
Exchange planFetch(const Partition& rows, Range wanted, int to);

/// One rank's side of the halo exchange for a window input. The rows that its windows read lie
/// side by side on a ring, where the first row follows the last. Its *ghosts* are those of them
/// that other ranks have, and its inbox holds these in the ring's order.
struct HaloExchange {
  /// `reachOf(rank)` are the rows that a rank's windows read.
  HaloExchange(const Partition& rows, int rank, const std::function<Reach(int)>& reachOf);

  /// Where in the inbox one of the ghosts is.
  [[nodiscard]] std::size_t inboxRowOf(std::size_t row) const;
  /// Where in the outbox one of the `packed` rows is.
  [[nodiscard]] std::size_t outboxRowOf(std::size_t row) const;

  std::size_t total;
  std::size_t firstGhost = 0;
  Range gap;  ///< The rank's own rows, counted round the ring from the first ghost.
  std::size_t inboxRows = 0;
  Exchange receives;

  Exchange sends;
  std::vector<Range> packed;  ///< The rows that are sent, each once, as the outbox holds them.
};

}  // namespace mirrored::detail
